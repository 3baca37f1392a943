"""Makes the example's invoice, the same to the byte each time: python invoice.py FILE."""

import sys
from pathlib import Path

LINES = [
    "Example Supplies (a company that does not exist)",
    "Invoice number: INV-00420",
    "Date: 2026-07-31",
    "16 desk lamps at 115.00",
    "Currency: EUR",
    "Total: 1840.00",
]


def pdf():
    text = "BT /F1 14 Tf 72 760 Td 24 TL " + " ".join(f"({_escaped(line)}) '" for line in LINES) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R"
        " /Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode("ascii")


def _escaped(line):
    return line.replace("(", r"\(").replace(")", r"\)")


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pdf())
