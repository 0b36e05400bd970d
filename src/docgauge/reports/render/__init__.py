"""Tables and text for a terminal, Markdown, LaTeX and the page."""
