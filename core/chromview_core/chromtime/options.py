"""The options of a ChromTime run, with the original program's defaults."""

from dataclasses import dataclass, replace
from typing import Any

from chromview_core.assays import Mode, default_counting, default_mode
from chromview_core.errors import InputError

_MODES: dict[Mode, dict[str, Any]] = {
    "narrow": {},
    "punctate": {"min_dynamic_prior": 0.05},
    "broad": {"bin_size": 500, "min_gap": 1500, "merge_peaks": True},
}


@dataclass(frozen=True)
class Options:
    mode: Mode = "narrow"
    bin_size: int = 200
    shift: int = 100
    q_value: float = 0.05
    q_value_seed: float = 0.05
    p_value_extend: float = 0.15
    min_expected_reads: float = 1.0
    min_gap: int = 600
    merge_peaks: bool = False
    min_dynamic_prior: float = 0.0
    n_training_examples: int = 10_000  # -1 for all.
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            "bin_size": (1 <= self.bin_size <= 1_000_000, "from 1 to 1,000,000"),
            "shift": (abs(self.shift) <= 1_000_000, "within 1,000,000 of 0"),
            "q_value": (0 < self.q_value <= 1, "above 0 and at most 1"),
            "q_value_seed": (0 < self.q_value_seed < 1, "between 0 and 1"),
            "p_value_extend": (0 <= self.p_value_extend < 1, "at least 0 and under 1"),
            "min_expected_reads": (0 <= self.min_expected_reads < 1e9, "at least 0"),
            "min_gap": (0 <= self.min_gap <= 1e9, "at least 0"),
            "min_dynamic_prior": (0 <= self.min_dynamic_prior <= 1 / 3, "from 0 to 1/3"),
            "n_training_examples": (
                self.n_training_examples >= 1 or self.n_training_examples == -1,
                "at least 1, or -1 for all",
            ),
            "seed": (self.seed >= 0, "at least 0"),
        }
        for name, (valid, rule) in rules.items():
            if not valid:
                option = "--" + name.replace("_", "-")
                raise InputError(f"{option} must be {rule}, not {getattr(self, name)}")

    @classmethod
    def choose(cls, assay: str = "", mode: Mode | None = None, **explicit: Any) -> "Options":
        """An explicit option beats the mode. Without a mode, the assay picks it and the shift."""
        if mode is None:
            explicit = {"shift": default_counting(assay).shift, **explicit}
            mode = default_mode(assay)
        if mode not in _MODES:
            raise InputError(f"the mode must be one of {', '.join(_MODES)}, not {mode}")
        return replace(cls(mode, **_MODES[mode]), **explicit)
