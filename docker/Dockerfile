# One image for each service. From the repository's root:
#
#   docker build -f docker/Dockerfile --build-arg SERVICE=decoys .
#
# docs/kubernetes.md lists the arguments.
ARG BASE=python:3.14-slim-trixie

# `--build-context wheels=DIR` offers pip a folder of wheels in place of this empty one.
FROM scratch AS wheels
COPY LICENSE /

FROM ${BASE} AS installer
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY docker/with-authority /usr/local/bin/
# The service's own environment gets no pip.
RUN --mount=type=secret,id=ca \
    python3 -m venv /opt/pip \
    && with-authority /opt/pip/bin/pip install "pip>=26.3" \
    && python3 -m venv --without-pip /opt/contactfold

FROM installer AS build
WORKDIR /source
COPY pyproject.toml constraints.txt ./
# A dependency group of pyproject.toml: a service's name, with -cuda for a GPU's.
ARG SERVICE
# Empty takes PyPI's torch, which has CUDA.
ARG CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN --mount=type=secret,id=ca --mount=type=bind,from=wheels,target=/wheels \
    pip="with-authority /opt/pip/bin/pip --python /opt/contactfold install -c constraints.txt" \
    && if [ "${SERVICE:?name it with --build-arg}" = classification ] && [ -n "$CPU_TORCH_INDEX" ]; then \
        $pip --no-deps --retries 1 --index-url "$CPU_TORCH_INDEX" --find-links /wheels torch; \
    fi \
    && $pip --group "$SERVICE"
COPY README.md LICENSE ./
COPY services services
RUN --mount=type=secret,id=ca \
    with-authority /opt/pip/bin/pip --python /opt/contactfold install --no-deps .
# Kernels are compiled now, so that a new pod is soon ready. Numba matches them to their
# sources by times, which a layer keeps only in whole seconds.
ARG BAKED_MODEL=
RUN --mount=type=secret,id=ca \
    mkdir /opt/seed && service="${SERVICE%-cuda}" \
    && find /opt/contactfold/lib/*/site-packages/contactfold -name '*.py' -exec touch -d @1000000000 {} + \
    && /opt/contactfold/bin/python -m compileall -q /opt/contactfold/lib/*/site-packages/contactfold \
    && if [ "$service" != classification ] || [ -n "$BAKED_MODEL" ]; then \
        CONTACTFOLD_HOME=/opt/seed HF_HOME=/opt/seed/hub with-authority \
            /opt/contactfold/bin/contactfold serve "$service" --prepare --model "${BAKED_MODEL:-large}"; \
    fi \
    && chmod -R a+rX /opt/seed

FROM ${BASE}
ARG SERVICE
RUN if [ "$SERVICE" = alignment ]; then \
        apt-get update \
        && apt-get install --yes --no-install-recommends hhsuite mmseqs2 \
        && rm -r /var/lib/apt/lists/*; \
    fi \
    && echo "contactfold:x:10001:10001::/var/lib/contactfold:/usr/sbin/nologin" >> /etc/passwd \
    && install -d -o 10001 -g 10001 /var/lib/contactfold
COPY --from=build /opt/contactfold /opt/contactfold
COPY --from=build /opt/seed /opt/seed
COPY docker/entrypoint /usr/local/bin/
# Only this folder and /tmp are written to.
ENV PATH=/opt/contactfold/bin:$PATH \
    CONTACTFOLD_HOME=/var/lib/contactfold \
    HF_HOME=/var/lib/contactfold/hub
USER 10001:10001
EXPOSE 50051
ENTRYPOINT ["entrypoint"]
