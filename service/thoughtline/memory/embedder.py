"""Sentence embeddings, on ONNX Runtime. Importing this needs the `embeddings` extra."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from thoughtline.memory import languages, words

MAX_TOKENS = 128
_MAX_CHARACTERS = 8 * MAX_TOKENS
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx", "model.safetensors")

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The model that the name `multilingual` stands for."""
_MULTILINGUAL_GAIN = 0.8

# Each model gives all texts something in common: two unrelated ones score 0.05 with one model and 0.75 with another.
# Taking away the mean of some unrelated texts brings that to about 0 for any model, so one threshold serves them all.
_ANY_CUES = (
    "how do I reset it",
    "when is the next meeting",
    "what did she say about the budget",
    "why the engine stalled",
    "price of a train ticket",
    "who owns that old house",
    "error in the second function",
    "where they spent the summer",
    "effects of the new law",
    "a good book on gardening",
    "server settings",
    "which team plays tonight",
)
_ANY_PASSAGES = (
    "The committee postponed its vote until the auditors had reported.",
    "I walked to the market this morning and bought some pears.",
    "The function returns early if the list is empty.",
    "Heavy snow closed the mountain road for three days.",
    "She plays the cello in a small orchestra.",
    "Restart the service after you change its configuration.",
    "Copper conducts heat better than steel does.",
    "Thanks, that sounds great! See you there.",
    "The patient was told to rest and drink more water.",
    "Sales fell by four percent in the last quarter.",
    "The bridge was built in 1874 and widened later.",
    "We lost the match in the final minute.",
)


class Embedder:
    """A mean-pooled encoder, from a folder or the Hugging Face hub. Loading it may take a download."""

    def __init__(self, name: str) -> None:
        name = MULTILINGUAL if name.lower() == "multilingual" else name
        weights, vocabulary = locate(name)
        self.fingerprint = _fingerprint(weights, vocabulary)
        self._tokenizer = Tokenizer.from_file(str(vocabulary))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._session = _session(weights)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._any_cue = np.mean([self.embed(text) for text in _ANY_CUES], axis=0)
        self._any_passage = np.mean([self.embed(text) for text in _ANY_PASSAGES], axis=0)
        self.width = len(self._any_cue)
        self.gain = _MULTILINGUAL_GAIN if name == MULTILINGUAL else 1.0
        """Scales its cosines to those of the default model, to which the thresholds were fitted."""
        self.is_multilingual = self._knows_words("Резервные копии хранятся в облаке")

    def cue(self, text: str) -> NDArray[np.float32] | None:
        """The vector of a question, to compare with those of passages. `None` if the model cannot read the text."""
        if not (self.is_multilingual or self._knows_words(text)):
            return None
        return _unit(self.embed(text) - self._any_cue) * np.float32(self.gain)

    def statement(self, text: str) -> NDArray[np.float32]:
        """The vector of a statement, to compare with those of passages."""
        return _unit(self.embed(text) - self._any_passage) * np.float32(self.gain)

    def reads(self, language: str) -> bool:
        """Whether its vectors mean anything in a language. To an English model, all French texts look alike."""
        return self.is_multilingual or language == languages.ENGLISH

    def passage(self, text: str) -> bytes:
        """The vector of a text as it is stored, in 8 bits."""
        vector = self.embed(text) - self._any_passage
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).data)

    def embed(self, text: str) -> NDArray[np.float32]:
        """The unit vector as the model gives it."""
        # There is no batching: a quantized model scales a batch as a whole, so each vector would depend on the others.
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return _unit(tokens.mean(axis=0))

    def _knows_words(self, text: str) -> bool:
        """Whether the vocabulary covers a text. A script that the model never learned falls into single letters."""
        encoding = self._tokenizer.encode(text[:_MAX_CHARACTERS], add_special_tokens=False)
        lengths = [end - start for start, end in encoding.offsets]
        pieces = zip(lengths, encoding.tokens, strict=True)
        return 3 * sum(length for length, token in pieces if length > 1 and token != "[UNK]") > sum(lengths)


def locate(name: str) -> tuple[Path, Path]:
    """The model's weights and tokenizer. The hub is asked only for what its local cache lacks."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _snapshot(name)
    weights = _weights_in(folder)
    if weights is None:
        raise FileNotFoundError(f"{name} needs tokenizer.json and one of {', '.join(_WEIGHTS)}")
    return weights, folder / "tokenizer.json"


def _weights_in(folder: Path) -> Path | None:
    found = [folder / file for file in _WEIGHTS if (folder / file).is_file()]
    return found[0] if found and (folder / "tokenizer.json").is_file() else None


def _snapshot(name: str) -> Path:
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(cached, str) and _weights_in(Path(cached).parent):
        return Path(cached).parent
    offered = hub.list_repo_files(name)
    # The multilingual model's own ONNX file is not quantized, so it would be slower and larger than our conversion.
    wanted = _WEIGHTS[-1:] if name == MULTILINGUAL else [file for file in _WEIGHTS if file in offered][:1]
    for file in ["config.json", *wanted]:
        hub.hf_hub_download(name, file)
    return Path(hub.hf_hub_download(name, "tokenizer.json")).parent


def _session(weights: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The other cores belong to the event loop and to other workers.
    options.log_severity_level = 3
    if weights.suffix == ".onnx":
        return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    from thoughtline.memory import bert

    return onnxruntime.InferenceSession(bert.to_onnx(weights.parent), options, ["CPUExecutionProvider"])


def _fingerprint(*files: Path) -> str:
    """A digest of all that decides a stored vector, so other weights under the same name count as another model."""
    digest = hashlib.sha256(repr((_ANY_PASSAGES, words.MAX_PASSAGES, MAX_TOKENS)).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.float32(np.linalg.norm(vector))
