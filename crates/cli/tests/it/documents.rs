//! PDF files, office documents and notebooks, which `tests/documents/make.py` wrote.

use std::{fs, path::Path};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::site::*;

const TABLE: &str =
    "| 姓名 | 金额 | 备注 |\n|---|---|---|\n| 张三 | 1200 | 已付 |\n| 李四 | 80 | a\\|b |\n";

fn fixture(name: &str) -> Vec<u8> {
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/documents")
            .join(name),
    )
    .unwrap()
}

async fn site_with(cast: Cast, names: &[&str]) -> Site {
    let site = Site::new(cast).await;
    names
        .iter()
        .for_each(|name| site.write(name, fixture(name)));
    site
}

fn lead_calls(list: impl IntoIterator<Item = Call>) -> Cast {
    Cast::new().part("LEAD", [calls(list), say("done")])
}

/// What the calls of the agent's last step returned, without any numbers before the lines.
fn results(site: &Site, mark: &str) -> Vec<String> {
    let unnumbered = |result: &String| {
        let lines = result.lines().map(|line| match line.split_once('|') {
            Some((number, rest)) if number.parse::<u32>().is_ok() => rest,
            _ => line,
        });
        lines.flat_map(|line| [line, "\n"]).collect()
    };
    site.provider
        .seen(mark)
        .pop()
        .unwrap()
        .results
        .iter()
        .map(unnumbered)
        .collect()
}

async fn run(site: &Site) -> Vec<String> {
    site.ok(&["run", "LEAD"]).await;
    results(site, "LEAD")
}

#[tokio::test]
async fn each_format_reads_as_markdown_with_its_tables_and_dates() {
    let names = ["report.pdf", "contract.docx", "sales.xlsx", "deck.pptx"];
    let texts = run(&site_with(lead_calls(names.map(read)), &names).await).await;
    let unruled = "Total due 4821\n\n| Item | Count |\n|---|---|\n| Steel bolt | 7 |\n| Nut | 12 |";
    holds(
        &texts[0],
        &["## Page 1 of 2\n\n库存数量不能为负\n", TABLE, unruled],
    );
    let tracked = "违约金[^comment 0]{--5%--}{++8%++}";
    let margins = "[Header]\n内部资料\n\n[^comment 0]: (王五) 太高";
    holds(
        &texts[1],
        &[
            "# 采购合同\n\n1. 交货\n\n2. 付款期限为30天",
            tracked,
            TABLE,
            margins,
        ],
    );
    let rows = "| 2 | 2026-03-01 | 0.3 |\n| 3 | 2026-03-02 09:30:00 | 1200 |\n| 4 | 08:15:00 | =SUM(B:B) |";
    let hidden = "## Sheet: 底稿 (hidden)\n\n| Row | AB |\n|---|---|\n| 7 | TRUE |";
    holds(
        &texts[2],
        &["## Sheet: 销售\n\n| Row | A | B |", rows, hidden],
    );
    let chart = "|  | 一月 | 二月 |\n|---|---|---|\n| 华东 | 3 | 5 |";
    holds(
        &texts[3],
        &[
            "## Slide 1: 年度总结\n\n收入增长\n\nNotes: 先讲结论",
            TABLE,
            chart,
        ],
    );
}

#[tokio::test]
async fn a_document_is_paged_and_is_known_without_its_extension() {
    let page = call("read", json!({ "path": "upload", "offset": 4, "limit": 1 }));
    let site = Site::new(lead_calls([page])).await;
    site.write("upload", fixture("contract.docx"));
    let page = &run(&site).await[0];
    holds(page, &["1. 交货\n", "offset=5"]);
    assert!(
        !page.contains("采购合同") && !page.contains("付款"),
        "{page}"
    );
}

#[tokio::test]
async fn a_file_without_text_says_why_and_costs_only_its_own_read() {
    let cases = [
        ("scan.pdf", "it is a scan"),
        ("locked.pdf", "it is encrypted"),
        ("locked.xlsx", "it is encrypted"),
        ("bomb.xlsx", "over 1 GiB of memory"),
        ("half.docx", "it is damaged"),
        ("half.pdf", "damaged"),
        ("old.doc", "legacy .doc format"),
        ("export.xls", "<table>"),
        ("contract.docx", "采购合同"),
    ];
    let names = [
        "scan.pdf",
        "locked.pdf",
        "locked.xlsx",
        "bomb.xlsx",
        "contract.docx",
    ];
    let site = site_with(lead_calls(cases.map(|(name, _)| read(name))), &names).await;
    site.write("half.docx", &fixture("contract.docx")[..2_000]);
    site.write("half.pdf", &fixture("report.pdf")[..200]);
    site.write("old.doc", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1\0\0");
    site.write("export.xls", "<table></table>");
    for (result, (_, expected)) in run(&site).await.iter().zip(cases) {
        holds(result, &[expected]);
    }
}

#[tokio::test]
async fn grep_searches_a_documents_text_or_says_that_it_did_not() {
    let grep = |path| call("grep", json!({ "pattern": "付款", "path": path }));
    let picked = call("grep", json!({ "pattern": "付款", "glob": "*.docx" }));
    let searches = [grep("contract.docx"), grep("scan.pdf"), grep("."), picked];
    let results = run(&site_with(lead_calls(searches), &["contract.docx", "scan.pdf"]).await).await;
    holds(&results[0], &["contract.docx:6:2. 付款期限为30天"]);
    holds(&results[1], &["it is a scan"]);
    holds(&results[2], &["Documents not searched: 2"]);
    holds(&results[3], &["contract.docx:6:"]);
}

#[tokio::test]
async fn plain_text_never_replaces_a_document() {
    let changes = [
        write("contract.docx", "# 合同"),
        edit("report.pdf", "ReportLab", "x"),
    ];
    let names = ["contract.docx", "report.pdf"];
    let site = site_with(lead_calls(changes), &names).await;
    for (result, name) in run(&site).await.iter().zip(names) {
        holds(result, &["change it with a command"]);
        assert_eq!(fs::read(site.at(name)).unwrap(), fixture(name));
    }
}

#[tokio::test]
async fn a_notebook_is_read_without_its_plots_and_edited_as_it_reads() {
    let plot =
        json!({ "output_type": "display_data", "data": { "image/png": "A".repeat(100_000) } });
    let cells = json!([
        { "cell_type": "code", "source": ["draw(a)"], "outputs": [plot] },
        { "cell_type": "code", "source": ["name = \"a\"\n", "last = 1"], "outputs": [] },
    ]);
    let steps = [
        read("study.ipynb"),
        edit("study.ipynb", "\"a\"\nlast", "\"b\"\nlast"),
        write("study.ipynb", "# %%\ndraw(b)\n"),
    ];
    let site = Site::new(lead_calls(steps)).await;
    site.write("study.ipynb", json!({ "cells": cells }).to_string());
    let results = run(&site).await;
    holds(
        &results[0],
        &["# %%\ndraw(a)\n#> [image/png]\n\n# %%\nname = \"a\"\nlast = 1\n"],
    );
    holds(&results[2], &["stored as JSON"]);
    let stored: serde_json::Value =
        serde_json::from_str(&site.read("study.ipynb").unwrap()).unwrap();
    assert_eq!(stored["cells"][0], cells[0]);
    assert_eq!(
        stored["cells"][1]["source"],
        json!(["name = \"b\"\n", "last = 1"])
    );
}

#[tokio::test]
async fn a_reviewer_sees_what_changed_in_a_document_and_the_merge_has_its_bytes() {
    let work = shell("cp contract-2.docx contract.docx; cp sales-2.xlsx sales.xlsx");
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        _ if asked
            .results
            .iter()
            .any(|result| result.contains("shown as Markdown")) =>
        {
            calls([review("job", "accept")])
        }
        _ if asked.news.contains("changed the terms") => {
            let job = word(&asked.news, "sub-");
            calls([
                read(&format!("diff:{job}")),
                read(&format!("stage:{job}/contract.docx")),
            ])
        }
        _ => say("Noted."),
    };
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part("JOB", [calls([work]), say("changed the terms")]);
    let site = site_with(
        cast,
        &[
            "contract.docx",
            "contract-2.docx",
            "sales.xlsx",
            "sales-2.xlsx",
        ],
    )
    .await;
    site.ok(&["run", "LEAD"]).await;
    let seen = site.provider.seen("LEAD");
    let looked = seen
        .iter()
        .map(|asked| &asked.results)
        .find(|results| results.concat().contains("shown as Markdown"))
        .unwrap();
    let row = "+| 2026-02-28 | 55 |\n | 2026-03-01 | 0.3 |\n";
    holds(
        &looked[0],
        &["-2. 付款期限为30天\n+2. 付款期限为60天\n", row],
    );
    holds(&looked[1], &["付款期限为60天"]);
    assert_eq!(
        fs::read(site.at("contract.docx")).unwrap(),
        fixture("contract-2.docx")
    );
}

#[tokio::test]
async fn a_read_only_role_reads_documents() {
    let cast = Cast::new()
        .part("LEAD", [calls([spawn_as("reader", "JOB")]), say("done")])
        .part("JOB", [calls([read("report.pdf")]), say("read it")]);
    let site = site_with(cast, &["report.pdf"]).await;
    site.write(
        ".claude/agents/reader.md",
        "---\nname: reader\ndescription: Reads.\ntools: Read\n---\nRead.\n",
    );
    run(&site).await;
    holds(&results(&site, "JOB")[0], &[TABLE]);
}

#[tokio::test]
async fn web_fetch_reads_a_document() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/download?id=7", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") {
            stream.read_line(&mut request).await.unwrap();
        }
        let head = b"HTTP/1.0 200 OK\r\ncontent-type: application/octet-stream\r\n\r\n";
        stream
            .write_all(&[head, &fixture("report.pdf")[..]].concat())
            .await
            .unwrap();
    });
    let site = Site::new(lead_calls([call("web_fetch", json!({ "url": url }))])).await;
    let mut command = site.command(&["run", "LEAD"]);
    finish(
        command
            .env("DEPUTE_ALLOW_PRIVATE_URLS", "true")
            .spawn()
            .unwrap(),
    )
    .await;
    holds(&results(&site, "LEAD")[0], &[TABLE]);
}

#[tokio::test]
async fn the_skill_for_making_documents_is_built_in() {
    let site = Site::new(lead_calls([read("skill:office-documents")])).await;
    holds(&run(&site).await[0], &["from openpyxl import"]);
    holds(
        &site.provider.seen("LEAD")[0].system,
        &["- office-documents: "],
    );
}
