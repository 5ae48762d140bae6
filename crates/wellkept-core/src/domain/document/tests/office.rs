//! Office files, tables and e-mail, each put together here from its parts.

use std::io::{Cursor, Write};
use std::path::Path;

use super::{map, passages, refusal};
use crate::domain::document::{Contents, read};

const OOXML: &str = "http://schemas.openxmlformats.org";
const OFFICE: &str = "urn:oasis:names:tc:opendocument:xmlns";

fn zip(parts: &[(&str, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn relationship(sort: &str, target: &str) -> String {
    format!(
        r#"<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r1"
        Type="{OOXML}/officeDocument/2006/relationships/{sort}" Target="{target}"/></Relationships>"#
    )
}

fn ooxml(parts: &[(&str, String)]) -> Vec<u8> {
    let types = ("[Content_Types].xml", format!(r#"<Types xmlns="{OOXML}/package/2006/content-types"/>"#));
    zip(&[&[types, ("_rels/.rels", relationship("officeDocument", parts[0].0))], parts].concat())
}

fn word(body: &str) -> Vec<u8> {
    let document =
        format!(r#"<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>"#);
    ooxml(&[("word/document.xml", document)])
}

fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn excel(rows: &str) -> Vec<u8> {
    excel_with(&format!("<sheetData>{rows}</sheetData>"))
}

/// It has the same again in a hidden sheet.
fn excel_with(sheet: &str) -> Vec<u8> {
    let main =
        format!(r#"xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships""#);
    let formats = r#"<numFmts><numFmt numFmtId="164" formatCode="&quot;£&quot;0.00"/><numFmt numFmtId="165" formatCode="0\%"/>
        <numFmt numFmtId="166" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/>
        <xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs>"#;
    ooxml(&[
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook {main}><sheets><sheet name="Prices" sheetId="1" r:id="r1"/><sheet name="Margins" sheetId="2" state="hidden" r:id="r1"/></sheets></workbook>"#
            ),
        ),
        ("xl/_rels/workbook.xml.rels", relationship("worksheet", "worksheets/sheet1.xml")),
        ("xl/styles.xml", format!("<styleSheet {main}>{formats}</styleSheet>")),
        ("xl/worksheets/sheet1.xml", format!("<worksheet {main}>{sheet}</worksheet>")),
    ])
}

fn cell(at: &str, text: &str) -> String {
    format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn open_document(sort: &str, body: &str) -> Vec<u8> {
    let names = ["office", "text", "table"].map(|name| format!(r#"xmlns:{name}="{OFFICE}:{name}:1.0""#)).join(" ");
    let body = format!("<office:body><office:{sort}>{body}</office:{sort}></office:body>");
    zip(&[
        ("mimetype", format!("application/vnd.oasis.opendocument.{sort}")),
        ("META-INF/manifest.xml", format!(r#"<manifest:manifest xmlns:manifest="{OFFICE}:manifest:1.0"/>"#)),
        ("content.xml", format!("<office:document-content {names}>{body}</office:document-content>")),
    ])
}

#[test]
fn word_files_give_their_paragraphs_and_each_row_of_a_table_its_header() {
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|it| format!("<w:tc>{}</w:tc>", paragraph(it))).concat())
    };
    let table = format!("<w:tbl>{}{}</w:tbl>", row(["Customer", "Days"]), row(["Halton", "45"]));
    assert_eq!(
        passages(&map("Terms.DOCX", word(&(paragraph("We bill in euros.") + &table)))),
        [", paragraphs 1-3: We bill in euros.\n\nCustomer | Days\n\nCustomer: Halton | Days: 45"]
    );
    let text = r#"<text:h text:outline-level="1">Returns</text:h><text:p>Within a month.</text:p>"#;
    assert_eq!(
        passages(&map("returns.odt", open_document("text", text))),
        ["returns, paragraphs 1-2: Returns\n\nWithin a month."]
    );
}

#[test]
fn slides_give_their_words() {
    let names = format!(
        r#"xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main"
        xmlns:r="{OOXML}/officeDocument/2006/relationships""#
    );
    let shape = "<p:sp><p:txBody><a:p><a:r><a:t>We open in May</a:t></a:r></a:p></p:txBody></p:sp>";
    let slides = r#"<p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst>"#;
    let deck = ooxml(&[
        ("ppt/presentation.xml", format!("<p:presentation {names}>{slides}</p:presentation>")),
        ("ppt/_rels/presentation.xml.rels", relationship("slide", "slides/slide1.xml")),
        ("ppt/slides/slide1.xml", format!("<p:sld {names}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>")),
    ]);
    assert_eq!(map("plan.pptx", deck).1.trim(), "We open in May");
}

#[test]
fn a_sheet_is_cited_by_row_and_shows_dates_and_percentages_as_they_were_typed() {
    let header = [cell("A2", "Item"), cell("B2", "Since"), cell("C2", "VAT"), cell("D2", "Price")].concat();
    let values =
        r#"<c r="B4" s="1"><v>46083</v></c><c r="C4" s="2"><v>0.07</v></c><c r="D4"><v>0.30000000000000004</v></c>"#;
    let rows = format!(r#"<row r="2">{header}</row><row r="4">{}{values}</row>"#, cell("A4", "Mug"));
    assert_eq!(
        passages(&map("prices.xlsx", excel(&rows))),
        [
            "prices, row 2: Prices\n\nItem | Since | VAT | Price",
            "prices, row 4: Item: Mug | Since: 2026-03-02 | VAT: 7% | Price: 0.3"
        ]
    );
    let row = |cells: [&str; 2]| {
        let cell =
            |it| format!(r#"<table:table-cell office:value-type="string"><text:p>{it}</text:p></table:table-cell>"#);
        format!("<table:table-row>{}</table:table-row>", cells.map(cell).concat())
    };
    let table =
        format!(r#"<table:table table:name="Stock">{}{}</table:table>"#, row(["Item", "Shelf"]), row(["Mug", "Top"]));
    assert_eq!(
        passages(&map("stock.ods", open_document("spreadsheet", &table))),
        ["stock, row 1: Stock\n\nItem | Shelf", "stock, row 2: Item: Mug | Shelf: Top"]
    );
}

#[test]
fn a_title_above_the_header_and_empty_lines_are_counted_as_rows() {
    let all = passages(&map("prices.csv", "Our prices,\n\nItem,Price\nMug,14\n\nJug,20\n"));
    assert_eq!(all[2..], [", row 4: Item: Mug | Price: 14", ", row 6: Item: Jug | Price: 20"]);
}

#[test]
fn a_sheet_is_read_as_it_shows_on_the_screen() {
    let header =
        ["Maker", "Cost", "Price", "Off", "Code"].iter().zip('A'..).map(|(name, at)| cell(&format!("{at}1"), name));
    let values = |row| {
        format!(
            r#"<c r="B{row}"><v>99</v></c><c r="C{row}" s="3"><v>3.3333</v></c><c r="D{row}" s="4"><v>5</v></c><c r="E{row}" s="5"><v>42</v></c>"#
        )
    };
    let rows = format!(
        r#"<row r="1">{}</row><row r="2">{}{}</row><row r="3">{}</row>"#,
        header.collect::<String>(),
        cell("A2", "Halton"),
        values(2),
        values(3)
    );
    let sheet = format!(
        r#"<cols><col min="2" max="2" hidden="1"/></cols><sheetData>{rows}</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#
    );
    let row = "Maker: Halton | Price: £3.33 | Off: 5% | Code: 00042";
    assert_eq!(
        map("a.xlsx", excel_with(&sheet)).1.trim(),
        format!("Prices\n\nMaker | Price | Off | Code\n\n{row}\n\n{row}")
    );
}

#[test]
fn columns_are_named_only_by_their_own_header() {
    for (table, last_row) in [
        ("Monday,9am to 5pm\nTuesday,9am to 1pm\nSunday,closed\n", "Sunday | closed"),
        ("Price list,March 2026,\nItem,Price,Stock\nMug,14,6\n", "Item: Mug | Price: 14 | Stock: 6"),
        ("Item,Price\nMug,14\n\nMaker,Phone\nHalton,960111\n", "Maker: Halton | Phone: 960111"),
        ("Item,Price\nMug,14\n\nJug,20\nCup,9\n", "Item: Cup | Price: 9"),
        ("#,Item,%\n1,Mug,20\n2,Jug,5\n", "#: 2 | Item: Jug | %: 5"),
        ("Item,10,50\nMug,£14,£12\nJug,£20,£18\n", "Item: Jug | 10: £20 | 50: £18"),
        (",2025,2026\nMugs,14,16\n", "Mugs | 2025: 14 | 2026: 16"),
        ("Mug,14\nJug,20\n", "Jug | 20"),
    ] {
        assert_eq!(map("a.csv", table).1.trim().lines().last(), Some(last_row), "{table}");
    }
    assert!(refusal("a.csv", b"Item,Price\n\"Mug,14\nJug,20\n").contains("row 2 is never closed"));
}

#[test]
fn older_encodings_are_told_apart() {
    for (encoding, text) in [
        (encoding_rs::WINDOWS_1252, "Item,Price\nMug,£14\nJug,£20\n"),
        (encoding_rs::WINDOWS_1251, "Товар,Цена\nКружка большая,14\nКувшин для молока,20\n"),
        (encoding_rs::SHIFT_JIS, "品名,値段\nマグカップです,14\n"),
    ] {
        assert_eq!(map("a.csv", encoding.encode(text).0), map("a.csv", text));
    }
}

#[test]
fn an_email_in_html_and_a_forwarded_one_give_their_words() {
    let mail = "Subject: Prices\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n\
        <table><tr><td>Mug</td><td>14</td></tr></table><div>Thanks</div>\n--b\nContent-Type: message/rfc822\n\n\
        Subject: Wood\nContent-Transfer-Encoding: base64\n\nWmVicmF3b29k\n--b--\n";
    assert_eq!(map("a.eml", mail).1.trim(), "Prices\n\nMug | 14\n\nThanks\n\nWood\n\nZebrawood");
}

#[test]
fn a_csv_file_is_the_same_however_it_was_saved() {
    let plain = "Item,Price\nCafé crème,£3\nThé glacé,£2\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", plain.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 6] = [
        plain.replace(',', ";").into(),
        plain.replace(',', "|").into(),
        format!("sep=;\n{}", plain.replace(',', ";")).into(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(),
        encoding_rs::WINDOWS_1252.encode(plain).0.into_owned(),
        utf16,
    ];
    for bytes in saved {
        assert_eq!(map("MENU.CSV", bytes), map("menu.csv", plain));
    }
    assert!(map("menu.csv", plain).1.contains("Item: Café crème | Price: £3"));
}

#[test]
fn an_email_is_decoded_with_its_attachments() {
    let mail = "From: Ines <ines@example.com>\r\nSubject: =?utf-8?Q?Caf=C3=A9_order?=\r\n\
        Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\
        Content-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n\
        The cr=E8me comes on Mon=\r\nday.\r\n--b\r\n\
        Content-Type: text/csv\r\nContent-Disposition: attachment; filename=order.csv\r\n\
        Content-Transfer-Encoding: base64\r\n\r\nSXRlbSxDb3VudApNdWcsMTIK\r\n--b--\r\n";
    let Contents { title, text, .. } = read(Path::new("order.eml"), mail.into()).unwrap();
    assert_eq!(title.unwrap(), "Café order");
    for words in ["From: Ines ines@example.com", "The crème comes on Monday.", "Item: Mug | Count: 12"] {
        assert!(text.contains(words), "{words} in {text}");
    }
}

#[test]
fn html_is_read_in_the_encoding_that_it_declares() {
    for meta in ["<meta charset=koi8-r>", r#"<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=KOI8-R">"#] {
        let page = format!("{meta}<p>Да</p>");
        assert_eq!(map("a.html", encoding_rs::KOI8_R.encode(&page).0).1.trim(), "Да");
    }
}

#[test]
fn a_secret_in_an_office_file_is_not_sealed() {
    let file = word(&paragraph("The password is Xk29!vbn4Qz7"));
    let Contents { whole, text, .. } = read(Path::new("keys.docx"), file).unwrap();
    assert!(!text.contains("Xk29") && whole == text.as_bytes(), "{text}");
}

#[test]
fn a_broken_or_far_flung_office_file_is_refused_or_read_without_filling_memory() {
    for name in ["a.docx", "a.xlsx", "a.pptx", "a.ods"] {
        assert!(refusal(name, b"PK\x03\x04 and no more").contains("save it again"), "{name}");
    }
    let corners =
        format!(r#"<row r="1">{}</row><row r="1048576">{}</row>"#, cell("A1", "First"), cell("XFD1048576", "Last"));
    assert_eq!(
        passages(&map("far.xlsx", excel(&corners))),
        ["prices, row 1: Prices\n\nFirst", "prices, row 1048576: Last"]
    );
}

#[test]
#[ignore = "packs 260 MB, which takes a while"]
fn an_office_file_that_expands_too_far_is_refused() {
    let bomb = word(&" ".repeat(260 << 20));
    for name in ["a.docx", "a.xlsx"] {
        assert!(refusal(name, &bomb).contains("expands to more than 256 MB"), "{name}");
    }
}
