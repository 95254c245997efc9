#!/usr/bin/env python3
"""Writes the documents in this folder.

pip install msoffcrypto-tool openpyxl pillow python-docx python-pptx reportlab
"""

import io
import os
from datetime import date, datetime, time
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

ROWS = [["姓名", "金额", "备注"], ["张三", "1200", "已付"], ["李四", "80", "a|b"]]


def pdfs():
    # This standard font is named in the file, and not embedded.
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    style = ParagraphStyle("body", fontName="STSong-Light")
    font = ("FONT", (0, 0), (-1, -1), "STSong-Light")
    ruled = Table(ROWS, style=[font, ("GRID", (0, 0), (-1, -1), 0.5, "black")])
    plain = Table([["Item", "Count"], ["Steel bolt", "7"], ["Nut", "12"]])
    story = [Paragraph("库存数量不能为负", style), ruled, PageBreak(), Paragraph("Total due 4821", style), plain]
    SimpleDocTemplate("report.pdf").build(story)
    locked = Canvas("locked.pdf", encrypt="password")
    locked.drawString(100, 700, "secret")
    locked.save()
    scan = Canvas("scan.pdf")
    scan.drawImage(ImageReader(Image.new("L", (8, 8), 200)), 0, 0, 595, 842)
    scan.save()


def word(name, days):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "内部资料"
    document.add_heading("采购合同", 1)
    document.add_paragraph("交货", style="List Number")
    document.add_paragraph(f"付款期限为{days}天", style="List Number")
    tracked = document.add_paragraph("违约金")
    tracked._p.append(parse_xml(f'<w:del {nsdecls("w")}><w:r><w:delText>5%</w:delText></w:r></w:del>'))
    tracked._p.append(parse_xml(f'<w:ins {nsdecls("w")}><w:r><w:t>8%</w:t></w:r></w:ins>'))
    document.add_comment(tracked.runs, "太高", author="王五")
    table = document.add_table(0, 3)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row):
            cell.text = text
    # The template's unused styles and its thumbnail are most of its size.
    for style in list(document.styles):
        if style.name not in ("Normal", "Heading 1", "List Number"):
            style.delete()
    drop(document.part.package.rels, "thumbnail")
    drop(document.part.rels, "stylesWithEffects")
    document.save(name)


def drop(relations, kind):
    for key in [key for key, relation in relations.items() if relation.reltype.endswith(kind)]:
        relations.pop(key)


def spreadsheet(name, *more):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "销售"
    sheet.append(["日期", "金额"])
    for row in [*more, [date(2026, 3, 1), 0.1 + 0.2], [datetime(2026, 3, 2, 9, 30), 1200], [time(8, 15), "=SUM(B:B)"]]:
        sheet.append(row)
    book.create_sheet("底稿").sheet_state = "hidden"
    book["底稿"]["AB7"] = True
    book.save(name)


def slides():
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "年度总结"
    first.placeholders[1].text = "收入增长"
    first.notes_slide.notes_text_frame.text = "先讲结论"
    second = deck.slides.add_slide(deck.slide_layouts[1])
    table = second.shapes.add_table(3, 3, 0, 0, 900, 900).table
    for row, texts in zip(table.rows, ROWS):
        for cell, text in zip(row.cells, texts):
            cell.text = text
    data = CategoryChartData()
    data.categories = ["一月", "二月"]
    data.add_series("华东", [3, 5])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 900, 900, data)
    for layout in list(deck.slide_layouts):
        if not layout.used_by_slides:
            deck.slide_layouts.remove(layout)
    drop(deck.part.package._rels, "thumbnail")
    deck.save("deck.pptx")


def bomb():
    """The parser wants memory for every cell between these two."""
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD5000"] = 1
    book.save("bomb.xlsx")


os.chdir(Path(__file__).parent)
pdfs()
word("contract.docx", 30)
word("contract-2.docx", 60)
spreadsheet("sales.xlsx")
spreadsheet("sales-2.xlsx", [date(2026, 2, 28), 55])
slides()
bomb()
with open("locked.xlsx", "wb") as locked:
    OOXMLFile(io.BytesIO(Path("sales.xlsx").read_bytes())).encrypt("password", locked)
