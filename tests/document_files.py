"""Small documents of each format, written by hand after their specifications."""

import io
import textwrap
import zipfile
import zlib
from html import escape

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table")
)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            is_plain = name == "mimetype"
            archive.writestr(
                name, content, zipfile.ZIP_STORED if is_plain else zipfile.ZIP_DEFLATED
            )
    return file.getvalue()


def tei(body, header="", prolog=""):
    root = '<TEI xmlns="http://www.tei-c.org/ns/1.0">'
    return f"{prolog}{root}<teiHeader>{header}</teiHeader><text><body>{body}</body></text></TEI>"


def docx(body, **others):
    document = f"<w:document {W}><w:body>{body}</w:body></w:document>"
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document} | others)


def opendocument(body, kind="text", **others):
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {ODF}>{body}</office:document-content>",
            "META-INF/manifest.xml": "<manifest/>",
        }
        | others
    )


def ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ("".join(cell.format(escape(each, False)) for each in row) for row in rows)
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    return opendocument(f'<table:table table:name="S">{table}</table:table>', "spreadsheet")


def xlsx(**sheets):
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def epub(pages, spine=None, metadata="", **others):
    """`pages` are bodies by name. `spine` holds the attributes of its entries."""
    items = "".join(
        f'<item id="{name}" href="text/{name.replace(" ", "%20")}.xhtml" '
        f'media-type="application/xhtml+xml" properties="{name}"/>'
        for name in pages
    )
    entries = "".join(f"<itemref {each}/>" for each in spine or [f'idref="{n}"' for n in pages])
    package = (
        f'<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>{metadata}</metadata>'
        f"<manifest>{items}</manifest><spine>{entries}</spine></package>"
    )
    page = (
        '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body>{}</body></html>'
    )
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="O/b.opf"/></container>',
            "O/b.opf": package,
            **{f"O/text/{name}.xhtml": page.format(body) for name, body in pages.items()},
        }
        | others
    )


def typed(text, x, y, size=10):
    """The operators that set a line in Courier, whose letters are 0.6 of their size wide."""
    text = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def blank_stream(megabytes):
    """A page that unpacks to so many megabytes of nothing."""
    packer = zlib.compressobj()
    first, later = (packer.compress(bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "ab")
    return first + later * (megabytes - 1)


def pdf(*pages):
    """Each page is given as its operators, or as those already compressed."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    tree = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", tree.encode(), font.encode()]
    for page in pages:
        data = page if isinstance(page, bytes) else zlib.compress(page.encode("cp1252", "replace"))
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 800]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(data), data),
        ]
    file, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, each)
    end = b"xref\n0 %d\n%btrailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return file + end % (len(objects) + 1, table, len(objects) + 1, len(file))


def in_every_format(paragraphs):
    """The same paragraphs by each suffix."""

    def each(form, encode=lambda text: escape(text, False)):
        return "".join(form.format(encode(text), i + 1) for i, text in enumerate(paragraphs))

    rows = [["text"], *([text] for text in paragraphs)]
    return {
        "xml": tei(each("<p>{}</p>\n")).encode(),
        "html": f"<!DOCTYPE html><title>Tea</title>{each('<p>{}</p>')}".encode(),
        "docx": docx(each("<w:p><w:r><w:t>{}</w:t></w:r></w:p>")),
        "odt": opendocument(each("<text:p>{}</text:p>")),
        "epub": epub({"one": each("<p>{}</p>")}),
        "pdf": pdf(*_typeset(paragraphs)),
        "xlsx": xlsx(texts=rows),
        "ods": ods(rows),
        "srt": each("{1}\n00:00:01,000 --> 00:00:02,000\n{0}\n\n", str).encode(),
        "vtt": ("WEBVTT\n\n" + each("00:01.000 --> 00:02.000\n{}\n\n")).encode(),
        "cha": ("@UTF8\n@Begin\n" + each("*MOT:\t{}\n", str) + "@End\n").encode(),
    }


def _typeset(paragraphs):
    """Pages of lines of up to 50 letters, with space between the paragraphs."""
    page, y = "", 750
    for paragraph in paragraphs:
        lines = textwrap.wrap(paragraph, 50, break_on_hyphens=False)
        for line in lines:
            page, y = page + typed(line, 50, y), y - 12
            if y < 50:
                yield page
                page, y = "", 750
        y -= 8 * bool(page)
    yield page
