"""Every table and every file of a report."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from docgauge.errors import DocgaugeWarning, InputError
from docgauge.reports.analysis.board import Board
from docgauge.reports.analysis.claims import Replication
from docgauge.reports.figures.charts import charts, looks
from docgauge.reports.figures.sweeps import sweep_charts
from docgauge.reports.manuscript import table as manuscript
from docgauge.reports.manuscript.choice import TableChoice
from docgauge.reports.manuscript.part import Part
from docgauge.reports.page.document import page
from docgauge.reports.prose import methods
from docgauge.reports.prose.citations import bibliography
from docgauge.reports.render import latex, markdown
from docgauge.reports.render.paper import paper
from docgauge.reports.tables import appendix, notes, rows
from docgauge.reports.tables.exhibits import word_tables
from docgauge.reports.tables.leaderboard import leaderboards, legend, metric_tables
from docgauge.reports.tables.replication import Replicated, replicate
from docgauge.reports.tables.sweeps import sweep_tables
from docgauge.reports.tables.table import Table
from docgauge.reports.wording import paragraphs


class Contents:
    def __init__(self, board: Board, suites: Sequence[Replication]) -> None:
        self.board, self.suites = board, suites
        titles = {suite.title for suite in suites if suite.title}
        self.title = titles.pop() if len(titles) == 1 else "Leaderboard"
        # That of a replication stands over its verdicts.
        descriptions = [each.description for each in suites if each.description and not each.replicates]
        self.descriptions = paragraphs("\n\n".join(descriptions))
        planned = (name for suite in suites for names in suite.scope.values() for name in names)
        self.unfinished = notes.unfinished(board, planned)
        # With one of its datasets missing, an order would not be what its title says.
        self.subsets = [each for suite in suites for each in suite.orders if board.datasets.keys() >= {*each.datasets}]
        self._missing_characters = set[str]()

    @cached_property
    def replications(self) -> list[Replicated]:
        return [replicate(self.board.whole, suite) for suite in self.suites if suite.replicates]

    @cached_property
    def sections(self) -> dict[str, list[Table]]:
        """The tables, each with a name of its own that is safe for a file and a label."""
        board, taken = self.board, set[str]()
        sections = {
            "Leaderboard": leaderboards(board, self.subsets),
            "Sweeps": sweep_tables(board),
            "Replication": [table for replication in self.replications for table in replication.tables()],
            "Words": word_tables(board),
            "Every metric": metric_tables(board),
            "Data and settings": [
                *appendix.dataset_tables(board.whole),
                *appendix.model_tables(board.whole),
                *appendix.tuning_tables(board.whole),
                appendix.provenance_table(board.whole),
            ],
        }
        return {key: [replace(t, name=_slug(t.name, taken)) for t in tables] for key, tables in sections.items()}

    def files(self) -> dict[str, bytes]:
        """By path within the report's folder."""
        from docgauge.reports.figures import fonts

        texts = dict(self._texts())
        figures, drawn = self._figures()
        cautions = self.unfinished + notes.cautions(self.board)
        inputs = {heading: [f"tables/{table.name}" for table in tables] for heading, tables in self.sections.items()}
        inputs |= {"Leaderboard": ["leaderboard"], "Figures": [f"figures/{name}" for name in figures]}
        inputs["Data and settings"] = inputs.pop("Data and settings")  # The appendix comes last.
        sources = [text for path, text in texts.items() if path.endswith((".tex", ".bib"))]
        sources += [latex.escape(text) for text in (self.title, *cautions, *figures.values())]
        foreign = latex.foreign("".join(sources))
        families, missing = fonts.covering(foreign)
        if missing := missing | self._missing_characters:
            warnings.warn(fonts.advice(missing), DocgaugeWarning, stacklevel=2)
        has_references = bool(texts["references.bib"])
        texts["paper.tex"] = paper(self.title, cautions, inputs, has_references, families if foreign else None)
        for choice in self._declared_tables:
            texts |= {f"manuscript/{name}": text for name, text in manuscript.files(choice).items()}
        return {path: text.encode("utf-8", "backslashreplace") for path, text in texts.items()} | drawn

    def _texts(self) -> Iterator[tuple[str, str]]:
        board, boards = self.board, self.sections["Leaderboard"]
        yield "index.html", page(board, self.title, self.descriptions, self.replications, self.unfinished, self.subsets)
        yield "leaderboard.md", self._leaderboard(boards + self.sections["Sweeps"])
        yield "leaderboard.tex", "\n".join(map(latex.table, boards))
        yield "summary.csv", rows.to_csv(*rows.summary(board))
        if self.replications:
            verdicts = [markdown.replication(each) for each in self.replications]
            yield "replication.md", markdown.document(*verdicts, *map(markdown.table, self.sections["Words"]))
        for table in (table for tables in self.sections.values() for table in tables):
            yield f"tables/{table.name}.tex", latex.table(table)
            yield f"tables/{table.name}.md", markdown.table(table)
            yield f"tables/{table.name}.csv", rows.to_csv(*rows.of_table(table))
        yield "setup.tex", latex.citing(methods.paragraph(board, latex.breakable, latex.cite))
        yield "setup.md", methods.paragraph(board, markdown.escape, lambda keys: f" [@{'; @'.join(keys)}]") + "\n"
        yield "references.bib", "\n".join(f"{entry}\n" for entry in bibliography(board, latex.escape).values())

    @cached_property
    def _declared_tables(self) -> list[TableChoice]:
        """One that lacks a whole row or column is not written, so that no paper takes it for finished."""
        choices = []
        for design in (design for suite in self.suites for design in suite.tables):
            try:
                choices.append(TableChoice(self.board, design))
            except InputError as error:
                warnings.warn(f"The table {design.name} is not written. {error}", DocgaugeWarning, stacklevel=2)
        return choices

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
        """The captions of those for a page's width by name, and all files.

        Matplotlib is imported only for these and the fonts, since that alone takes a while.
        """
        from docgauge.reports.figures import canvas, exhibits, scores

        board, styles, taken = self.board, looks(self.board), set[str]()

        def drawings() -> Iterator[canvas.Drawing]:
            for chart in charts(board) + sweep_charts(board):
                yield from scores.chart_figures(chart, styles)
            for league in board.leagues:
                yield from scores.critical_difference_figures(board, league, styles)
            for name in board.datasets:
                yield from exhibits.loss_figures(board, name, styles)
            for name in board.datasets:
                yield from exhibits.map_figures(board, name)
            for part in map(Part, self._declared_tables):
                for chart in part.charts():
                    yield from (each for each in scores.chart_figures(chart, part.looks(styles)) if each.is_column)

        captions: dict[str, str] = {}
        files: dict[str, bytes] = {}
        with canvas.styled():
            for draft in drawings():
                drawing = replace(draft, name=_slug(draft.name, taken))
                self._missing_characters |= drawing.find_fonts()
                if not drawing.is_column:
                    captions[drawing.name] = drawing.caption
                source = latex.figure(drawing.name, drawing.caption, drawing.is_column)
                files[f"figures/{drawing.name}.tex"] = source.encode()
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
