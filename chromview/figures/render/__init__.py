"""A figure as the bytes of a file. Each format loads its library when it is first used."""

from chromview.figures.description import Figure


def render(figure: Figure, kind: str, dpi: float) -> bytes:
    if kind == "pdf":
        from chromview.figures.render.pdf import pdf_file

        return pdf_file([figure])
    if kind == "svg":
        from chromview.figures.render.svg import svg_file

        return svg_file(figure)
    from chromview.figures.render.png import png_file

    return png_file(figure, dpi)
