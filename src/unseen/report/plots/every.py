"""Every plot that a study has the makings of, by name."""

from unseen.core.manifest import Manifest
from unseen.report.evidence import Evidence
from unseen.report.plots.errors import error_plots
from unseen.report.plots.parts import part_plots
from unseen.report.plots.plot import Plot
from unseen.report.plots.scores import score_plots
from unseen.tasks import task_of


def plots_of(manifest: Manifest, evidence: Evidence | None) -> dict[str, Plot]:
    plots = dict(score_plots(manifest))
    if evidence:
        plots |= part_plots(manifest, evidence)
        plots |= error_plots(task_of(manifest.task), evidence) if manifest.task else ()
    return plots
