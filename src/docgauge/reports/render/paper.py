"""`paper.tex`, which sets every table and figure of the report."""

from collections.abc import Mapping, Sequence

from docgauge.reports.render import latex

_PREAMBLE = r"""% Compile with: pdflatex paper && bibtex paper && pdflatex paper && pdflatex paper
\documentclass[a4paper]{article}
\ifdefined\Umathchar\usepackage{fontspec}\else\usepackage[T1]{fontenc}\usepackage{lmodern}\fi
\usepackage[margin=2.25cm]{geometry}
\usepackage{array,booktabs,graphicx,longtable,url}
\usepackage[font=small,labelfont=bf,skip=5pt]{caption}
\setlength{\emergencystretch}{4em}
\raggedbottom
\renewcommand{\topfraction}{0.95}\renewcommand{\textfraction}{0.02}\renewcommand{\floatpagefraction}{0.8}
\setcounter{topnumber}{6}\setcounter{totalnumber}{6}
% Floats stand at the top of a page of their own, and not spread over it.
\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{18pt}\makeatother
"""
# LaTeX holds only so many floats that wait for a page.
_MOST_WAITING = 24


def paper(title: str, cautions: Sequence[str], sections: Mapping[str, Sequence[str]], has_references: bool) -> str:
    """`sections` gives the files that each section reads."""
    lines = [
        _PREAMBLE + r"\begin{document}",
        rf"\begin{{center}}\LARGE {latex.breakable(title)}\end{{center}}",
        r"\section{Experimental set-up}",
        r"\input{setup}",
    ]
    if cautions:
        lines += [r"\paragraph{Cautions.}", latex.breakable(" ".join(cautions))]
    for place, (heading, files) in enumerate(item for item in sections.items() if item[1]):
        section = rf"\section{{{heading}}}"
        lines += ["", rf"\clearpage{section}" if place else section]
        for count, file in enumerate(files, 1):
            lines.append(rf"\input{{{file}}}" + ("" if count % _MOST_WAITING else r"\clearpage"))
    if has_references:
        lines += ["", r"\bibliographystyle{plain}", r"\bibliography{references}"]
    return "\n".join([*lines, r"\end{document}", ""])
