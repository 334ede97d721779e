"""How each stage's request and result cross the wire. A new stage adds one codec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, Generic

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from contactfold.classification.stage import Classification, ClassificationRequest
from contactfold.coevolution.stage import Coevolution, CoevolutionRequest
from contactfold.errors import InputError
from contactfold.options import Method, Settings
from contactfold.pipeline.stages import (
    CLASSIFICATION,
    COEVOLUTION,
    Request,
    Result,
    Stage,
)
from contactfold.protein.alignment import Alignment, Profile
from contactfold.rpc import messages
from contactfold.rpc.arrays import Arrays, Assembler, to_chunks
from contactfold.v1 import classification_pb2, coevolution_pb2
from contactfold.v1.common_pb2 import METHOD_UNSPECIFIED, Runtime


class Codec(ABC, Generic[Request, Result]):
    """A request is a head and arrays; a result, a summary and arrays."""

    stage: Stage[Request, Result]
    method: MethodDescriptor

    @property
    def service(self) -> str:
        """The service's full name."""
        return str(self.method.containing_service.full_name)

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

    def encode_result(self, result: Result) -> Iterator[Message]:
        """Stream a result."""
        summary, arrays = self._split_result(result)
        yield self.response_type(summary=summary)
        yield from (self.response_type(**part) for part in messages.array_parts(arrays))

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


class _CoevolutionCodec(Codec[CoevolutionRequest, Coevolution]):
    stage = COEVOLUTION
    method = coevolution_pb2.DESCRIPTOR.services_by_name["CoevolutionService"].methods[
        0
    ]

    def _split_request(self, request: CoevolutionRequest) -> tuple[Message, Arrays]:
        method = (
            messages.to_enum(request.method) if request.method else METHOD_UNSPECIFIED
        )
        head = coevolution_pb2.CoevolveRequest(method=method, seed=request.seed)
        return head, {"rows": request.alignment.rows}

    def _join_request(self, head: Any, arrays: Arrays) -> CoevolutionRequest:
        if "rows" not in arrays:
            raise InputError("array: expected the chunks of an array named rows")
        method = messages.from_enum("method", head.method, Method.GREMLIN)
        alignment = Alignment.checked("array", arrays["rows"])
        return CoevolutionRequest(alignment, method if head.method else None, head.seed)

    def _split_result(self, result: Coevolution) -> tuple[Message, Arrays]:
        summary = coevolution_pb2.CoevolutionSummary(
            runtime=Runtime(details=result.runtime), neff=result.profile.neff
        )
        score = {} if result.score is None else {"score": result.score}
        return summary, {"frequencies": result.profile.frequencies, **score}

    def _join_result(self, summary: Any, arrays: Arrays) -> Coevolution:
        profile = Profile(summary.neff, arrays["frequencies"])
        return Coevolution(profile, arrays.get("score"), dict(summary.runtime.details))


class _ClassificationCodec(Codec[ClassificationRequest, Classification]):
    stage = CLASSIFICATION
    method = classification_pb2.DESCRIPTOR.services_by_name[
        "ClassificationService"
    ].methods[0]

    def _split_request(self, request: ClassificationRequest) -> tuple[Message, Arrays]:
        model = messages.to_enum(request.model)
        return classification_pb2.ClassifyRequest(
            sequence=request.sequence, model=model
        ), {}

    def _join_request(self, head: Any, arrays: Arrays) -> ClassificationRequest:
        model = messages.from_enum("model", head.model, Settings.model)
        return ClassificationRequest(head.sequence, model)

    def _split_result(self, result: Classification) -> tuple[Message, Arrays]:
        runtime = Runtime(details=result.runtime)
        arrays = {"score": result.score, **messages.distogram_arrays(result.distogram)}
        return classification_pb2.ClassificationSummary(runtime=runtime), arrays

    def _join_result(self, summary: Any, arrays: Arrays) -> Classification:
        distogram = messages.distogram_from(arrays)
        return Classification(arrays["score"], distogram, dict(summary.runtime.details))


CODECS: dict[str, Codec[Any, Any]] = {
    codec.stage.name: codec for codec in (_CoevolutionCodec(), _ClassificationCodec())
}
"""By the stage's name."""
