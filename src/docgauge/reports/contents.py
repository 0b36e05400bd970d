"""Every table and every file of a report."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Replication
from docgauge.reports.figures.charts import charts, looks
from docgauge.reports.render import latex, markdown
from docgauge.reports.render.page import page
from docgauge.reports.render.paper import paper
from docgauge.reports.tables import appendix, methods, notes, rows
from docgauge.reports.tables.exhibits import word_tables
from docgauge.reports.tables.leaderboard import leaderboards, legend, metric_tables
from docgauge.reports.tables.replication import Replicated, replicate
from docgauge.reports.tables.table import Table


class Contents:
    def __init__(self, board: Board, suites: Sequence[Replication]) -> None:
        self.board, self.suites = board, suites
        titles = {suite.title for suite in suites if suite.title}
        self.title = titles.pop() if len(titles) == 1 else "Leaderboard"
        # That of a replication stands over its verdicts.
        self.descriptions = [each.description for each in suites if each.description and not each.replicates]
        planned = (name for suite in suites for names in suite.scope.values() for name in names)
        self.unfinished = notes.unfinished(board, planned)

    @cached_property
    def replications(self) -> list[Replicated]:
        return [replicate(self.board, suite) for suite in self.suites if suite.replicates]

    @cached_property
    def sections(self) -> dict[str, list[Table]]:
        """The tables, each with a name of its own that is safe for a file and a label."""
        board, taken = self.board, set[str]()
        sections = {
            "Leaderboard": leaderboards(board),
            "Replication": [table for replication in self.replications for table in replication.tables()],
            "Words": word_tables(board),
            "Every metric": metric_tables(board),
            "Data and settings": [
                *appendix.dataset_tables(board),
                *appendix.model_tables(board),
                appendix.provenance_table(board),
            ],
        }
        return {key: [replace(t, name=_slug(t.name, taken)) for t in tables] for key, tables in sections.items()}

    def files(self) -> dict[str, bytes]:
        """By path within the report's folder."""
        texts = dict(self._texts())
        figures, drawn = self._figures()
        texts |= {f"figures/{name}.tex": latex.figure(name, caption) for name, caption in figures.items()}
        inputs = {heading: [f"tables/{table.name}" for table in tables] for heading, tables in self.sections.items()}
        inputs |= {"Leaderboard": ["leaderboard"], "Figures": [f"figures/{name}" for name in figures]}
        inputs["Data and settings"] = inputs.pop("Data and settings")  # The appendix comes last.
        texts["paper.tex"] = paper(
            self.title, self.unfinished + notes.cautions(self.board), inputs, bool(texts["references.bib"])
        )
        return {path: text.encode("utf-8", "backslashreplace") for path, text in texts.items()} | drawn

    def _texts(self) -> Iterator[tuple[str, str]]:
        board, boards = self.board, self.sections["Leaderboard"]
        yield "index.html", page(board, self.title, self.descriptions + self.unfinished, self.replications)
        yield "leaderboard.md", self._leaderboard(boards)
        yield "leaderboard.tex", "\n".join(map(latex.table, boards))
        yield "summary.csv", rows.to_csv(*rows.summary(board))
        if self.replications:
            verdicts = [markdown.replication(each) for each in self.replications]
            yield "replication.md", markdown.document(*verdicts, *map(markdown.table, self.sections["Words"]))
        for table in (table for tables in self.sections.values() for table in tables):
            yield f"tables/{table.name}.tex", latex.table(table)
            yield f"tables/{table.name}.md", markdown.table(table)
            yield f"tables/{table.name}.csv", rows.to_csv(*rows.of_table(table))
        yield "setup.tex", methods.paragraph(board, latex.breakable, lambda keys: rf"~\cite{{{','.join(keys)}}}") + "\n"
        yield "setup.md", methods.paragraph(board, markdown.escape, lambda keys: f" [@{'; @'.join(keys)}]") + "\n"
        yield "references.bib", "\n".join(f"{entry}\n" for entry in methods.bibliography(board, latex.escape).values())

    def _leaderboard(self, tables: Sequence[Table]) -> str:
        cautions = notes.cautions(self.board)
        return markdown.document(
            f"# {markdown.escape(self.title)}",
            *map(markdown.escape, self.descriptions + self.unfinished),
            *(markdown.table(replace(table, notes=())) for table in tables),
            markdown.section("Cautions", cautions),
            markdown.section("How to read the tables", [note for note in legend(tables) if note not in cautions]),
            markdown.section("What does not apply", notes.inapplicable(self.board)),
        )

    def _figures(self) -> tuple[dict[str, str], dict[str, bytes]]:
        """Captions by name, and the files. Matplotlib is imported only here, since that alone takes a while."""
        from docgauge.reports.figures import canvas, exhibits, scores

        board, styles, taken = self.board, looks(self.board), set[str]()

        def drawings() -> Iterator[canvas.Drawing]:
            yield from (scores.chart_figure(chart, styles) for chart in charts(board))
            yield from scores.critical_difference_figures(board, styles)
            for name in board.datasets:
                yield from exhibits.loss_figures(board, name, styles)
            for name in board.datasets:
                yield from exhibits.map_figures(board, name)

        captions: dict[str, str] = {}
        files: dict[str, bytes] = {}
        with canvas.styled():
            for draft in drawings():
                drawing = replace(draft, name=_slug(draft.name, taken))
                captions[drawing.name] = drawing.caption
                files |= {f"figures/{name}": content for name, content in drawing.files().items()}
        return captions, files


def _slug(name: str, taken: set[str]) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain))[:80] or "table"
    slug, count = stem, 1
    while slug in taken:
        count += 1
        slug = f"{stem}-{count}"
    taken.add(slug)
    return slug
