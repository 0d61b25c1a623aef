"""A run in words, for a paper's methods."""

from collections.abc import Sequence

from chromview.version import __version__
from chromview.workflows.chromtime.plan import Part


def methods_paragraph(parts: Sequence[Part], genome: str, trained: bool) -> str:
    sentences = [
        f"Peak boundary dynamics were called on {genome} with chromview {__version__}, which "
        "implements ChromTime (Fiziev and Ernst, Genome Biology 2018)."
    ]
    for part in parts:
        options = part.options
        controlled = any(sample.control for sample in part.design)
        pooled = "replicates pooled, " if len(part.design) > len(part.lineage.times) else ""
        limit = options.n_training_examples
        blocks = "all unsplit blocks" if limit < 0 else f"up to {limit:,} unsplit blocks"
        training = f"trained on {blocks} (seed {options.seed})" if trained else "taken from a file"
        sentences.append(
            f"{part.label} ({part.lineage}) was run in {options.mode} mode, with {pooled}"
            f"{options.bin_size} bp bins and reads shifted by {options.shift} bp, against "
            f"{'a local background from the controls' if controlled else 'the genome-wide mean'}. "
            f"Blocks were seeded at an FDR of {options.q_value_seed:g}, extended at "
            f"P ≤ {options.p_value_extend:g} and joined over gaps of {options.min_gap} bp; the "
            f"model was {training}, and peaks were called at an FDR of {options.q_value:g}."
        )
    return " ".join(sentences)
