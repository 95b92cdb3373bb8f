"""Writes the workbooks in this folder, with openpyxl and xlsxwriter. Run it from here."""
import datetime as dt

import openpyxl
import xlsxwriter


def plain(name, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name + ".xlsx")


plain("uncomputed", ["a", "b"], [1, "=A2*2"])
plain("errors", ["id", "n"], [1, 10], [2, "#N/A"], [3, 9])
plain("totals", ["town", "kg"], ["Oslo", 3], ["town", "kg"], ["Bergen", 4.5], ["Total", 7.5])
plain(
    "times",
    ["day", "clock", "span", "seen"],
    [dt.date(1900, 1, 1), dt.time(9, 5, 7), dt.timedelta(hours=36), dt.datetime(2031, 3, 4, 9, 5, 7, 123000)],
    [dt.date(1900, 3, 1), dt.time(0, 0), dt.timedelta(minutes=5), dt.datetime(2031, 3, 4)],
)

with xlsxwriter.Workbook("values.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["code", "n", "share", "day", "seen", "ok", "twice"])
    sheet.write_string(1, 0, "007")
    shown = [(1234567, "#,##0"), (0.125, "0%"), (dt.date(2031, 3, 4), "d/m/yy"), (dt.datetime(2031, 3, 4, 9, 5, 7), "mmm d h:mm")]
    for column, (value, code) in enumerate(shown, 1):
        sheet.write(1, column, value, book.add_format({"num_format": code}))
    sheet.write(1, 5, True)
    sheet.write_formula(1, 6, "=B2*2", None, 2469134)

with xlsxwriter.Workbook("from1904.xlsx", {"date_1904": True, "default_date_format": "yyyy-mm-dd"}) as book:
    book.add_worksheet().write_column(0, 0, ["day", dt.date(2031, 3, 4)])

with xlsxwriter.Workbook("title.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.merge_range("B1:D1", "Parcels for March")
    for at, row in ("B3", ["id", "town", "kg"]), ("B4", [1, "Oslo", 3]), ("B6", [2, None, 4]):
        sheet.write_row(at, row)

with xlsxwriter.Workbook("sheets.xlsx") as book:
    for name, n in ("North", 1), ("South", 2):
        book.add_worksheet(name).write_column(0, 0, ["n", n])

with xlsxwriter.Workbook("hidden.xlsx") as book:
    book.add_worksheet("Empty")
    sheet = book.add_worksheet("Shown")
    sheet.write(0, 0, "text")
    sheet.write_rich_string(1, 0, "a ", book.add_format({"bold": True}), "<bold>", " word")
    hidden = book.add_worksheet("Hidden")
    hidden.write_column(0, 0, ["n", 1])
    hidden.hide()
