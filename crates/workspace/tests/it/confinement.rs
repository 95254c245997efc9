use crate::site::{Agent, Site, assert_has, merge, snapshot, text};

#[test]
fn no_path_leads_outside() {
    let site = Site::new(&[("../private/note", "private"), ("dir/file", "inside")]);
    site.link("up", "..");
    site.link("dir/absolute", site.outside.join("private"));
    site.link("dangling", "../private/new");
    site.link("loop", "loop");
    let absolute = site.outside.join("private/note");
    let paths = [
        "../private/note",
        "up/private/note",
        "dir/absolute/note",
        "dangling",
        absolute.to_str().unwrap(),
    ];
    for view in [site.lead(), site.stage("a")] {
        for path in paths
            .into_iter()
            .chain(["missing/../../private/note", "~/note"])
        {
            assert_has(
                view.read(path, None, None).unwrap_err(),
                "outside the workspace",
            );
            assert_has(view.open(path).unwrap_err(), "outside the workspace");
            assert_has(
                view.grep("private", Some(path)).unwrap_err(),
                "outside the workspace",
            );
            assert_has(
                view.glob(&format!("{path}/*"), None).unwrap_err(),
                "outside the workspace",
            );
            assert_has(view.put(path, b"x").unwrap_err(), "outside the workspace");
        }
        assert_eq!(view.grep("private", None).unwrap(), "No matches.");
        assert_has(
            view.read("loop", None, None).unwrap_err(),
            "loop of symlinks",
        );
        assert_has(view.put("dir/file/below", b"").unwrap_err(), "not a folder");
        assert_has(view.put("dir", b"").unwrap_err(), "is a folder");
        assert_has(view.put("a\0b", b"").unwrap_err(), "NUL");
    }
    assert_eq!(snapshot(&site.outside.join("private")).len(), 1);
}

#[test]
fn symlinks_and_absolute_paths_inside_are_followed() {
    let site = Site::new(&[("dir/file", "one")]);
    site.link("relative", "dir/file");
    site.link("absolute", site.at("dir"));
    let agent = Agent::new(site.stage("a"));
    agent.edit("relative", "one", "two").unwrap();
    assert_eq!(agent.view.open("absolute/./file").unwrap().1, "dir/file");
    assert_eq!(
        text(&agent.view, site.at("absolute/file").to_str().unwrap()).unwrap(),
        "two"
    );
    merge(&agent.view).unwrap();
    assert!(site.at("relative").is_symlink());
    assert_eq!(site.get("dir/file").unwrap(), "two");
}

#[test]
fn git_and_configuration_cannot_be_changed() {
    let site = Site::new(&[(".git/config", "kept"), ("conf/mcp.json", "kept")]);
    site.link("door", ".git");
    site.link(".mcp.json", "conf/mcp.json");
    let before = site.snapshot();
    for view in [site.lead(), site.stage("a")] {
        let git = [
            ".git/config",
            ".GIT/hooks/x",
            "sub/.git",
            "sub/.Git/config",
            "door/config",
            "x/../.git/new",
        ];
        let own = [
            ".depute/x",
            ".Depute",
            ".claude/agents/a.md",
            ".claude",
            ".mcp.json",
            "conf/mcp.json",
        ];
        for path in git.into_iter().chain(own) {
            assert_has(view.put(path, b"x").unwrap_err(), "cannot be changed");
        }
        assert_has(
            Agent::new(view.clone())
                .edit("door/config", "kept", "x")
                .unwrap_err(),
            "cannot be changed",
        );
        assert_eq!(text(&view, ".git/config").unwrap(), "kept");
    }
    assert_eq!(site.snapshot(), before);
    for path in [".gitignore", ".github/x", ".claude/notes.md"] {
        site.lead().put(path, b"x").unwrap();
    }
}

#[test]
fn a_data_folder_inside_the_workspace_is_out_of_sight() {
    let site = Site::with_home(
        "work/.data/depute",
        &[(".data/depute/key", "private"), (".data/other", "")],
    );
    site.link("door", ".data/depute");
    let stage = site.stage("a");
    stage.put("new", b"").unwrap();
    for view in [site.lead(), stage] {
        for path in [".data/depute/key", "door/key", ".data/depute"] {
            assert_has(view.read(path, None, None).unwrap_err(), "out of reach");
            assert_has(view.put(path, b"x").unwrap_err(), "out of reach");
        }
        assert_eq!(view.grep("private", None).unwrap(), "No matches.");
        assert_eq!(text(&view, ".data").unwrap(), "other\n");
    }
}

#[test]
fn no_agent_can_make_or_command_a_repository_whose_folder_has_an_ordinary_name() {
    let plant = "mkdir -p docs/objects docs/refs; echo 'ref: refs/heads/main' > docs/HEAD
        echo planted | tee bare/config bare/hooks/post-update; touch docs/config";
    for (shell, is_lead) in crate::site::Shell::confined()
        .iter()
        .flat_map(|shell| [(shell, true), (shell, false)])
    {
        let site = Site::new(&[]);
        site.sh("git init -q --bare bare");
        let view = if is_lead {
            site.lead()
        } else {
            site.begun_stage("a")
        };
        assert_has(shell.attempt(&view, plant).hint.unwrap(), "docs/HEAD");
        for path in ["docs/HEAD", "bare/config", "bare/hooks/update"] {
            assert_has(view.put(path, b"planted").unwrap_err(), "cannot be changed");
        }
        crate::site::merge(&view).unwrap();
        assert_eq!(
            site.sh("ls docs; grep -rl planted . || :"),
            "config\nobjects\nrefs\n"
        );
    }
}
