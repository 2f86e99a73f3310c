"""A model folder: what `prepare` makes, `train` adds to and `compress` reads."""

from functools import cached_property
from pathlib import Path

from compressor.baselines import BASELINES, Baseline
from compressor.importance import DocumentFrequencies
from compressor.learned.model import Learned
from compressor.paper import PaperWeights
from corpora.files import PathLike, reading_versioned
from corpora.languages import LANGUAGES
from corpora.reading import Tokenisation
from corpora.reporting import InputError
from lmkit import NgramScorer, load

VERSION = 1
SHIPPED = Path(__file__).parent / "models"
MANIFEST, FREQUENCIES, LEARNED = "manifest.json", "idf.npz", "learned.npz"


class Folder:
    """Each part is read when it is first needed."""

    def __init__(self, name: PathLike) -> None:
        self.name, self.path = str(name), Path(name)
        if name in LANGUAGES and not (self.path / MANIFEST).is_file():
            self.name, self.path = f"the shipped model {name}", SHIPPED / name
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{name}: no model folder here; name ja, en, or a folder that `lmkit prepare` made")
        with reading_versioned(self.path / MANIFEST, VERSION) as manifest:
            self.tokenisation = Tokenisation(manifest["language"], manifest["dictionary"])
            self.manifest = manifest

    @classmethod
    def shipped(cls, language: str) -> Folder:
        """Even where a folder of that name lies in the working one."""
        folder = cls(SHIPPED / language)
        folder.name = f"the shipped model {language}"
        return folder

    @cached_property
    def words(self) -> NgramScorer:
        return NgramScorer(load(self.path / "words.binary"))

    @cached_property
    def pos(self) -> NgramScorer:
        return NgramScorer(load(self.path / "pos.binary"))

    @cached_property
    def frequencies(self) -> DocumentFrequencies:
        return DocumentFrequencies.load(self.path / FREQUENCIES)

    @property
    def default_method(self) -> str:
        return "learned" if (self.path / LEARNED).exists() else "plm"

    def weights_path(self, method: str) -> Path:
        return self.path / (LEARNED if method == "learned" else f"{method}.json")

    def weights(self, method: str) -> PaperWeights | Learned | Baseline:
        if method in BASELINES:
            return Baseline(method)
        path = self.weights_path(method)
        if method != "learned":
            language = self.tokenisation.language
            return PaperWeights.load(path, method) if path.exists() else PaperWeights.default(method, language)
        if not path.exists():
            raise InputError(f"{self.path}: no learned weights here; run `lmkit train` on it, or use --method plm")
        return Learned.load(path)
