//! Accepts that take long, work that is left out, and a full disk.

use super::*;

/// An office in which the first person works in the site's own workspace.
async fn linked(cast: Cast) -> Office {
    let office = Office::at(Site::new(cast).await).await;
    office.site.write(".gitignore", "dist/\nfiller\n");
    office
        .site
        .ok(&["user", "add", "team", "--workspace", "."])
        .await;
    office.site.ok(&["user", "link", "team", A]).await;
    office
}

async fn show_the_work(office: &Office) {
    office.ask(A, DM_A, "LEAD", "Yours to judge").await;
    office.at_rest().await;
    office.ask(A, DM_A, "/diff", "check passed").await;
}

#[tokio::test]
async fn an_accept_that_waits_for_its_check_lets_a_cancel_through() {
    let office = linked(checked_job()).await;
    let _node = office.node(&[]).await;
    show_the_work(&office).await;
    office.site.write("slow", "");
    office.ask(A, DM_A, "/accept", "The answer follows").await;
    let card = office.shown(DM_A, "running its check again").await;
    office
        .ask(A, DM_A, "/cancel", "Goals and unmerged changes are kept")
        .await;
    office
        .shown(DM_A, "Stopped before the check had ended")
        .await;
    office.at_rest().await;
    assert!(!office.now(&card).text().contains("running its check again"));

    fs::rename(office.site.at("slow"), office.site.at("broken")).unwrap();
    office.ask(A, DM_A, "/accept", "did NOT pass").await;
    office.shown(DM_A, "It is fixed.").await;
}

#[tokio::test]
async fn the_answer_to_a_long_accept_outlasts_a_kill_and_the_merge_can_be_undone() {
    let office = linked(checked_job()).await;
    let node = office.node(&[]).await;
    show_the_work(&office).await;
    office.site.write("slow", "");
    office.ask(A, DM_A, "/accept", "The answer follows").await;
    office.kill(node).await;
    fs::remove_file(office.site.at("slow")).unwrap();
    let _node = office.node(&[]).await;
    office.shown(DM_A, "Accepted").await;
    office.ask(A, DM_A, "/undo", "This would undo").await;
    assert!(office.site.read("a.txt").is_some());
    office.ask(A, DM_A, "/undo", "Undid").await;
    assert_eq!(office.site.read("a.txt"), None);
}

#[tokio::test]
async fn the_chat_is_told_what_the_leads_merge_left_out() {
    let saved = Gate::new();
    let office = linked(build_job(&saved)).await;
    let _node = office.node(&[]).await;
    office.say(A, DM_A, "LEAD").await;
    office.site.until_asked("JOB", 2).await;
    office.site.write("dist/app.js", "mine");
    saved.open();
    holds(
        &office.shown(DM_A, "merged without these").await.text(),
        &["- dist", "both sides changed it"],
    );
}

#[tokio::test]
async fn a_file_that_does_not_fit_the_disk_arrives_once_there_is_room() {
    for is_quoted in [false, true] {
        let office = linked(Cast::new().part("", [say("received")])).await;
        let Some(program) = office.site.command_with_small_disk("workspace").await else {
            return;
        };
        let node = office.start(program, &[]).await;
        let feishu = &office.feishu;
        let filler = node.fill(&office.site.at(""));
        let file = feishu.event(
            A,
            DM_A,
            "file",
            &json!({ "file_key": feishu.add_file(b"1,2"), "file_name": "a.csv" }),
        );
        let mut quoting = feishu.event(A, DM_A, "text", &json!({ "text": "read this" }));
        quoting["event"]["message"]["parent_id"] = id_of(&file).into();
        soon(feishu.deliver(if is_quoted { &quoting } else { &file })).await;
        office.shown(DM_A, "the disk may be full").await;
        fs::remove_file(filler).unwrap();
        office.shown(DM_A, "received").await;
        let upload = format!("uploads/{}/a.csv", &depute::sha256(id_of(&file))[..12]);
        holds(&office.site.provider.log()[0].news, &[&upload]);
        assert_eq!(
            fs::read(node.sees(&office.site.at(&upload))).unwrap(),
            b"1,2"
        );
    }
}

#[tokio::test]
async fn an_accept_that_does_not_fit_the_disk_says_so() {
    let office = linked(checked_job()).await;
    let Some(program) = office.site.command_with_small_disk("workspace").await else {
        return;
    };
    let node = office.start(program, &[]).await;
    show_the_work(&office).await;
    node.fill(&office.site.at(""));
    office.ask(A, DM_A, "/accept", "the disk is full").await;
}
