"""A prediction's files, as parts of a response."""

import io
from collections.abc import Iterator, Mapping

from contactfold.evaluation.summary import Summary
from contactfold.options import Format, choose_formats
from contactfold.pipeline.exports import Writer, exports, text
from contactfold.pipeline.outputs import EVALUATION_FILE
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.run_records import json_text
from contactfold.rpc.arrays import CHUNK_BYTES
from contactfold.rpc.messages import Part
from contactfold.v1.gateway_pb2 import FileChunk, View

_BYTES_PER_PAIR = {Format.NPZ: 250, Format.TRROSETTA: 900, Format.POTTS: 450}
_USUAL_BYTES_PER_PAIR = 30


def memory_for_files(view: View, length: int) -> int:
    """Estimate the most bytes that making the view's files holds at once."""
    formats = choose_formats(view.formats)
    each = (_BYTES_PER_PAIR.get(one, _USUAL_BYTES_PER_PAIR) for one in formats)
    return max(each, default=0) * length**2


def files_in_view(prediction: Prediction, view: View) -> dict[str, Writer]:
    """Return the view's formats and, if there was a native, the evaluation."""
    files = exports(prediction, choose_formats(view.formats), view.top or None)
    if evaluation := prediction.evaluation:
        files[EVALUATION_FILE] = text(
            lambda: [json_text(Summary([evaluation]).as_json())]
        )
    return files


def file_parts(files: Mapping[str, Writer]) -> Iterator[Part]:
    """Stream each file in turn."""
    for name, write in files.items():
        content = io.BytesIO()
        write(content)
        size = content.seek(0, io.SEEK_END)
        content.seek(0)
        for _ in range(0, max(size, 1), CHUNK_BYTES):
            yield {"file": FileChunk(name=name, data=content.read(CHUNK_BYTES))}
