#!/usr/bin/env bash
# `make cluster-test`: builds the images, and runs this folder's tests on a cluster of one
# node that has no way out. Needs root on Debian with cgroup v1, and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(realpath --canonicalize-missing "${1:?a work folder}")
shift
export CLUSTER_WORK=$work
export PATH="$work/tools/bin:$work/dns/bin:$PATH"
export CONTAINERS_STORAGE_CONF=$work/storage.conf
# Results are compared bit for bit, so the pods get our C library, and we their BLAS kernels.
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
unset OPENBLAS_CORETYPE
mkdir -p "$work"

install_tools() {
    local packages=(buildah podman runc containerd containernetworking-plugins
        mmdebstrap binutils catatonit iproute2 iptables nftables conntrack)
    if ! dpkg --status "${packages[@]}" &> /dev/null; then
        apt-get update --quiet
        apt-get install --quiet --yes --no-install-recommends "${packages[@]}"
    fi
    command -v kubelet > /dev/null || micromamba create --quiet --yes --prefix "$work/tools" \
        --channel conda-forge kubernetes-{server,client}=1.34 kubernetes-helm etcd
    command -v coredns > /dev/null || micromamba create --quiet --yes --prefix "$work/dns" \
        --channel conda-forge coredns
}

# No registry is needed: the base is Debian's packages, and conda-forge's Python.
build_images() {
    printf '[storage]\ndriver="overlay"\ngraphroot="%s/images"\nrunroot="%s/images-run"\n' \
        "$work" "$work" > "$CONTAINERS_STORAGE_CONF"
    if ! podman image exists localhost/base; then
        micromamba create --quiet --yes --always-copy --prefix "$work/python" \
            --relocate-prefix /usr/local --channel conda-forge "python=$(< .python-version)"
        # Python's public image is stripped too, and the images' sizes are checked.
        strip --strip-unneeded "$work"/python/{bin/python3.??,lib/libpython3.*.so.1.0} \
            "$work"/python/lib/python3.??/lib-dynload/*.so
        mmdebstrap --quiet --variant=apt --include=ca-certificates \
            --customize-hook="sync-in $work/python /usr/local" "$release" "$work/base.tar"
        podman import --change ENV=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
            "$work/base.tar" localhost/base
        rm -r "$work/base.tar" "$work/python"
    fi
    mkdir -p "$work/pause"
    cp /usr/bin/catatonit "$work/pause/"
    printf 'FROM scratch\nCOPY catatonit /\nUSER 65535\nENTRYPOINT ["/catatonit", "-P"]\n' \
        > "$work/pause/Dockerfile"
    buildah build --quiet --tag localhost/pause:test "$work/pause"

    local options=(--runtime runc --pull-never --layers --network host
        --file docker/Dockerfile --build-arg BASE=localhost/base)
    [[ -z ${PIP_CERT:-} ]] || options+=(--secret "id=ca,src=$PIP_CERT")
    [[ ! -d ${PIP_FIND_LINKS:-} ]] || options+=(--build-context "wheels=$PIP_FIND_LINKS")
    [[ ! -v TORCH_INDEX ]] || options+=(--build-arg "CPU_TORCH_INDEX=$TORCH_INDEX")
    for service in gateway alignment coevolution decoys featurization classification refinement; do
        echo "Building $service; its log is $work/$service.log"
        buildah build "${options[@]}" --build-arg "SERVICE=$service" --build-arg BAKED_MODEL=small \
            --tag "localhost/contactfold-$service:test" . &> "$work/$service.log"
    done
}

# The cluster gets groups below ours, so that our limits hold and its own are easily removed.
groups=()
make_groups() {
    while IFS=: read -r _ controller path; do
        controller=${controller#name=}
        local group=/sys/fs/cgroup/${controller:-unified}${path%/}/contactfold-$$
        mkdir "$group"
        groups+=("$group")
        if [[ $controller == cpuset ]]; then
            cp "$group"/../cpuset.{cpus,mems} "$group"
        fi
    done < /proc/self/cgroup
}

clean_up() {
    for group in "${groups[@]}"; do
        find "$group" -depth -type d -exec rmdir {} +
    done
    rm -rf "$work/node"
    # KEEP_IMAGES=1 makes the next run quicker.
    [[ -n ${KEEP_IMAGES:-} ]] || podman rmi --all --force > /dev/null
}

install_tools
trap clean_up EXIT
build_images
make_groups
(
    for group in "${groups[@]}"; do echo "$BASHPID" > "$group/cgroup.procs"; done
    # When the tests end, so does the first process, and the kernel ends all the others.
    exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
        catatonit -- tests/cluster/node.sh .venv/bin/pytest -o addopts= --exitfirst -v -rP \
        --show-capture=stdout tests/cluster "$@"
)
