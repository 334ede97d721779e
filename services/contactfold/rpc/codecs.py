"""How each stage's request and result cross the wire. A new stage adds one codec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, get_type_hints

import numpy as np
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from contactfold.alignment.stage import AlignmentRequest, Hits
from contactfold.classification.stage import Classification, ClassificationRequest
from contactfold.classification.substitutions import SubstitutionRequest, Substitutions
from contactfold.coevolution.stage import Coevolution, CoevolutionRequest
from contactfold.errors import InputError
from contactfold.options import Method, Settings
from contactfold.pipeline import stages
from contactfold.pipeline.stages import Stage
from contactfold.protein.alignment import Alignment, Profile, check_sequence
from contactfold.protein.alphabet import encode
from contactfold.protein.potts import Potts
from contactfold.rpc import messages, records
from contactfold.rpc.arrays import Arrays, Assembler, to_chunks
from contactfold.v1 import (
    alignment_pb2,
    classification_pb2,
    coevolution_pb2,
    decoys_pb2,
    featurization_pb2,
    refinement_pb2,
)
from contactfold.v1.common_pb2 import METHOD_UNSPECIFIED, Runtime


class Codec[Request, Result](ABC):
    """A request is a head and arrays; a result, a summary and arrays."""

    stage: Stage[Request, Result]
    method: MethodDescriptor

    @property
    def service(self) -> str:
        """The service's full name."""
        return str(self.method.containing_service.full_name)

    @property
    def path(self) -> str:
        """The method's name on the wire."""
        return f"/{self.service}/{self.method.name}"

    @property
    def request_type(self) -> Any:
        """The class of the method's requests."""
        return GetMessageClass(self.method.input_type)

    @property
    def response_type(self) -> Any:
        """The class of the method's responses."""
        return GetMessageClass(self.method.output_type)

    def encode_request(self, request: Request) -> Iterator[Message]:
        """Stream a request."""
        head, arrays = self._split_request(request)
        yield head
        yield from (self.request_type(array=chunk) for chunk in to_chunks(arrays))

    def decode_request(
        self, stream: Iterator[Any], reserve: Callable[[int], None]
    ) -> Request:
        """Read and check a request; `reserve` may refuse its size."""
        head, assembler = next(stream, self.request_type()), Assembler(reserve)
        for message in chain([head], stream):
            if hasattr(message, "array") and message.HasField("array"):
                assembler.add(message.array)
        return self._join_request(head, assembler.arrays())

    def encode_result(self, result: Result, response_type: Any = None) -> Iterator[Any]:
        """Stream a result, as the stage's responses or as others of their shape."""
        response_type = response_type or self.response_type
        summary, arrays = self._split_result(result)
        yield response_type(summary=summary)
        yield from (response_type(**part) for part in messages.array_parts(arrays))

    def decode_result(self, stream: Iterable[Any]) -> Result:
        """Read a result, passing on the progress that comes before it."""
        return self._join_result(*messages.collect(stream))

    @abstractmethod
    def _split_request(self, request: Request) -> tuple[Message, Arrays]: ...

    @abstractmethod
    def _join_request(self, head: Any, arrays: Arrays) -> Request: ...

    @abstractmethod
    def _split_result(self, result: Result) -> tuple[Message, Arrays]: ...

    @abstractmethod
    def _join_result(self, summary: Any, arrays: Arrays) -> Result: ...


def _method(module: Any, name: str) -> MethodDescriptor:
    [service] = module.DESCRIPTOR.services_by_name.values()
    method: MethodDescriptor = service.methods_by_name[name]
    return method


class _RecordCodec[Request, Result](Codec[Request, Result]):
    """For a stage whose request and result have the fields of their messages."""

    def __init__(self, stage: Stage[Request, Result], module: Any, method: str) -> None:
        self.stage, self.method = stage, _method(module, method)
        self._types = get_type_hints(stage.compute)

    def _split_request(self, request: Request) -> tuple[Message, Arrays]:
        plain, arrays = records.split(request)
        return self.request_type(**plain), arrays

    def _join_request(self, head: Any, arrays: Arrays) -> Request:
        request: Request = records.join(self._types["request"], head, arrays)
        return request

    def _split_result(self, result: Result) -> tuple[Message, Arrays]:
        plain, arrays = records.split(result)
        return self.response_type(summary=plain).summary, arrays

    def _join_result(self, summary: Any, arrays: Arrays) -> Result:
        result: Result = records.join(self._types["return"], summary, arrays)
        return result


class _AlignmentCodec(Codec[AlignmentRequest, Hits]):
    stage = stages.ALIGNMENT
    method = _method(alignment_pb2, "Align")

    def _split_request(self, request: AlignmentRequest) -> tuple[Message, Arrays]:
        search = messages.to_search(request.search)
        return alignment_pb2.AlignRequest(sequence=request.sequence, search=search), {}

    def _join_request(self, head: Any, arrays: Arrays) -> AlignmentRequest:
        return AlignmentRequest(
            head.sequence, messages.from_search("search", head.search)
        )

    def _split_result(self, result: Hits) -> tuple[Message, Arrays]:
        summary = alignment_pb2.AlignmentSummary(
            runtime=Runtime(details=result.runtime)
        )
        return summary, {"a3m": np.frombuffer(result.a3m, np.uint8)}

    def _join_result(self, summary: Any, arrays: Arrays) -> Hits:
        return Hits(arrays["a3m"].tobytes(), dict(summary.runtime.details))


class _CoevolutionCodec(Codec[CoevolutionRequest, Coevolution]):
    stage = stages.COEVOLUTION
    method = _method(coevolution_pb2, "Coevolve")

    def _split_request(self, request: CoevolutionRequest) -> tuple[Message, Arrays]:
        method = (
            messages.to_enum(request.method) if request.method else METHOD_UNSPECIFIED
        )
        head = coevolution_pb2.CoevolveRequest(
            method=method, seed=request.seed, breaks=request.breaks, potts=request.potts
        )
        return head, {"rows": request.alignment.rows}

    def _join_request(self, head: Any, arrays: Arrays) -> CoevolutionRequest:
        if "rows" not in arrays:
            raise InputError("array: expected the chunks of an array named rows")
        method = messages.from_enum("method", head.method, Method.GREMLIN)
        alignment = Alignment.checked("array", arrays["rows"])
        return CoevolutionRequest(
            alignment,
            method if head.method else None,
            head.seed,
            (*head.breaks,),
            head.potts,
        )

    def _split_result(self, result: Coevolution) -> tuple[Message, Arrays]:
        summary = coevolution_pb2.CoevolutionSummary(
            runtime=Runtime(details=result.runtime), neff=result.profile.neff
        )
        arrays = records.split(result)[1]
        return summary, {"frequencies": arrays.pop("profile.frequencies"), **arrays}

    def _join_result(self, summary: Any, arrays: Arrays) -> Coevolution:
        profile = Profile(summary.neff, arrays["frequencies"])
        return Coevolution(
            profile,
            arrays.get("score"),
            dict(summary.runtime.details),
            arrays.get("effects"),
            records.join_if_sent(Potts, summary, arrays, "potts."),
        )


class _ClassificationCodec(Codec[ClassificationRequest, Classification]):
    stage = stages.CLASSIFICATION
    method = _method(classification_pb2, "Classify")

    def _split_request(self, request: ClassificationRequest) -> tuple[Message, Arrays]:
        alignment, model = request.alignment, messages.to_enum(request.model)
        head = classification_pb2.ClassifyRequest(
            sequence=alignment.query, model=model, breaks=request.breaks
        )
        return head, {"rows": alignment.rows} if alignment.depth > 1 else {}

    def _join_request(self, head: Any, arrays: Arrays) -> ClassificationRequest:
        model = messages.from_enum("model", head.model, Settings.model)
        check_sequence(head.sequence)
        rows = arrays.get("rows", encode(head.sequence)[None])
        alignment = Alignment.checked("array", rows)
        if alignment.query != head.sequence:
            raise InputError("array: the first row is not the sequence")
        return ClassificationRequest(alignment, model, (*head.breaks,))

    def _split_result(self, result: Classification) -> tuple[Message, Arrays]:
        runtime = Runtime(details=result.runtime)
        summary = classification_pb2.ClassificationSummary(runtime=runtime)
        arrays = {"score": result.score, **messages.distogram_arrays(result.distogram)}
        if result.profile:
            summary.neff = result.profile.neff
            arrays["frequencies"] = result.profile.frequencies
        return summary, arrays

    def _join_result(self, summary: Any, arrays: Arrays) -> Classification:
        return Classification(
            arrays["score"],
            messages.distogram_from(arrays),
            Profile(summary.neff, arrays["frequencies"]) if summary.neff else None,
            dict(summary.runtime.details),
        )


class _SubstitutionCodec(_RecordCodec[SubstitutionRequest, Substitutions]):
    def _split_request(self, request: SubstitutionRequest) -> tuple[Message, Arrays]:
        model = messages.to_enum(request.model)
        return self.request_type(sequence=request.sequence, model=model), {}

    def _join_request(self, head: Any, arrays: Arrays) -> SubstitutionRequest:
        model = messages.from_enum("model", head.model, Settings.model)
        return SubstitutionRequest(head.sequence, model)


_ALL: tuple[Codec[Any, Any], ...] = (
    _AlignmentCodec(),
    _CoevolutionCodec(),
    _ClassificationCodec(),
    _RecordCodec(stages.LOCAL, classification_pb2, "PredictLocalStructure"),
    _RecordCodec(stages.SVM, classification_pb2, "JudgeContacts"),
    _RecordCodec(stages.CMAPPRO, classification_pb2, "RunCmappro"),
    _SubstitutionCodec(stages.SUBSTITUTIONS, classification_pb2, "ScoreSubstitutions"),
    _RecordCodec(stages.DECOYS, decoys_pb2, "MakeDecoys"),
    _RecordCodec(stages.RESCORING, decoys_pb2, "ScoreDecoys"),
    _RecordCodec(stages.FEATURIZATION, featurization_pb2, "Featurize"),
    _RecordCodec(stages.REFINEMENT, refinement_pb2, "Refine"),
)
CODECS = {codec.stage.name: codec for codec in _ALL}
"""By the stage's name."""
