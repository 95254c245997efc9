use std::fs;

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GB18030, GBK, SHIFT_JIS, UTF_16BE, UTF_16LE, WINDOWS_1252,
};

use crate::site::{Agent, Site, assert_has, land, merge};

/// An encoding, a sentence, a word in it, and another to put there.
const SAMPLES: [(&Encoding, &str, &str, &str); 8] = [
    (GBK, "库存数量不能为负，请先检查订单。", "订单", "仓库"),
    (
        GB18030,
        "库存数量不能为负，请先检查𠮷田的订单。",
        "订单",
        "仓库🙂",
    ),
    (
        BIG5,
        "庫存數量不能為負，請先檢查許功蓋的訂單。",
        "訂單",
        "倉庫",
    ),
    (
        SHIFT_JIS,
        "在庫の数は負にできません。表の注文を確認してください。",
        "注文",
        "倉庫",
    ),
    (
        EUC_KR,
        "재고 수량은 음수일 수 없습니다. 주문을 확인하세요.",
        "주문",
        "창고",
    ),
    (
        WINDOWS_1252,
        "La quantité dépasse le stock prévu, à 5 € près.",
        "prévu",
        "réservé",
    ),
    (UTF_16LE, "\u{feff}上海的订单", "订单", "仓库"),
    (UTF_16BE, "\u{feff}上海的订单", "订单", "仓库"),
];

fn encode(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding.encode(text).0.into_owned(),
    }
}

#[test]
fn a_file_is_read_searched_edited_diffed_merged_and_rewritten_in_its_own_encoding() {
    for (encoding, sentence, old, new) in SAMPLES {
        let file =
            |first: &str, last| encode(encoding, &format!("{first}\r\na\r\nb\r\n{last}\r\n"));
        let site = Site::new(&[]);
        site.set("f", file(sentence, "end"));
        let agent = Agent::new(site.stage("a"));
        let shown = sentence.trim_start_matches('\u{feff}');
        assert!(agent.read("f").starts_with(shown), "{encoding:?}");
        assert_eq!(
            agent.view.grep(old, None).unwrap(),
            format!("f:1:{shown}\n")
        );

        agent.edit("f", old, new).unwrap();
        let patch = &agent.view.diff().unwrap().files[0].patch;
        assert_has(
            patch,
            &format!("-{shown}\r\n+{}\r\n a\r\n", shown.replace(old, new)),
        );
        site.set("f", file(sentence, "the user's"));
        merge(&agent.view).unwrap();
        assert_eq!(
            fs::read(site.at("f")).unwrap(),
            file(&sentence.replace(old, new), "the user's")
        );

        let lead = Agent::new(site.lead());
        lead.read("f");
        lead.write("f", &format!("{shown}\na\nb\nwritten\n"))
            .unwrap();
        assert_eq!(fs::read(site.at("f")).unwrap(), file(sentence, "written"));
    }
}

#[test]
fn a_write_that_would_not_be_read_back_is_refused() {
    // Shift JIS would write the yen sign as a backslash.
    for (sample, lost) in [(0, "🙂"), (3, "¥")] {
        let (encoding, sentence, old, _) = SAMPLES[sample];
        let site = Site::new(&[]);
        site.set("f", encode(encoding, sentence));
        let agent = Agent::new(site.lead());
        agent.read("f");
        let cause = format!("in {}, which has no {lost}", encoding.name());
        assert_has(
            agent.write("f", &format!("{old}{lost}")).unwrap_err(),
            &cause,
        );
        assert_has(agent.edit("f", old, lost).unwrap_err(), &cause);
        assert_eq!(fs::read(site.at("f")).unwrap(), encode(encoding, sentence));
    }
}

#[test]
fn utf_8_with_any_stray_byte_is_found_and_loses_nothing_in_an_edit() {
    let site = Site::new(&[]);
    for mark in ["", "\u{feff}"] {
        for stray in 0x80..=0xff {
            let file = |value| {
                [
                    format!("{mark}张三的订单，已经发货。\n").as_bytes(),
                    &[stray],
                    format!("\nx = {value}\n").as_bytes(),
                ]
                .concat()
            };
            site.set("f", file(1));
            assert_has(site.lead().grep("张三", None).unwrap(), "f:1:张三");
            Agent::new(site.lead()).edit("f", "x = 1", "x = 2").unwrap();
            assert_eq!(fs::read(site.at("f")).unwrap(), file(2));
        }
    }
}

#[test]
fn a_conversion_shows_in_the_diff_and_is_not_merged_with_lines_in_the_old_encoding() {
    let text = format!("{}\na\nb\n", SAMPLES[0].1);
    let site = Site::new(&[]);
    site.set("f", encode(GBK, &text));
    let stage = site.stage("a");
    stage.put("f", text.as_bytes()).unwrap();
    assert_has(
        &stage.diff().unwrap().files[0].patch,
        "Encoding changed from GBK to UTF-8\n",
    );
    site.set("f", encode(GBK, &format!("{text}仓库\n")));
    let refused = land(stage.workspace(), |lock| {
        stage.plan_merge(lock, None).unwrap()
    });
    assert_has(&refused.err().unwrap()[0].reason, "different encodings");
}

#[test]
fn a_legacy_file_too_long_to_hold_is_paged_and_searched() {
    let sentence = SAMPLES[0].1;
    let site = Site::new(&[]);
    let filler = ("x".repeat(1023) + "\n").repeat(33 * 1024);
    site.set(
        "log",
        [encode(GBK, sentence), filler.into(), encode(GBK, "张三\n")].concat(),
    );
    assert!(
        site.lead()
            .read("log", None, Some(1))
            .unwrap()
            .text
            .starts_with(sentence)
    );
    assert_eq!(site.lead().grep("张三", None).unwrap(), "log:33793:张三\n");
}

#[test]
fn new_characters_are_refused_where_a_few_bytes_may_be_gbk_after_all() {
    let site = Site::new(&[]);
    site.set("f", encode(GBK, "价格=1\n"));
    let lead = Agent::new(site.lead());
    lead.read("f");
    assert_has(lead.edit("f", "1", "一百").unwrap_err(), "or GBK");
    assert_has(lead.write("f", "世界\n").unwrap_err(), "or GBK");
    lead.edit("f", "1", "2").unwrap();
}

#[test]
fn a_file_that_is_cut_off_inside_a_character_is_still_read_in_its_encoding() {
    for encoding in [GBK, encoding_rs::UTF_8] {
        let mut bytes = encode(encoding, &"北京的仓库还有库存。\n".repeat(20));
        bytes.truncate(bytes.len() - 2);
        let site = Site::new(&[]);
        site.set("f", bytes);
        assert_has(Agent::new(site.lead()).read("f"), "北京的仓库");
    }
}
