//! From names, files and variables to models.

use depute_models::{Catalog, ProviderConfig};
use depute_testkit::{Format, say};

use crate::support::*;

fn refusal(catalog: &Catalog, id: &str) -> String {
    catalog.model(id).err().expect("it is refused").to_string()
}

#[test]
fn every_preset_and_listed_model_can_be_set_up() {
    let variables = catalog("", &[]).key_variables();
    let mut env: Vec<_> = variables
        .iter()
        .map(|name| (name.as_str(), "key"))
        .collect();
    env.push(("AZURE_OPENAI_ENDPOINT", "https://example.openai.azure.com"));
    let catalog = catalog("", &env);
    let others = "mistral azure qwen-cn kimi-cn glm-cn minimax-cn".split(' ');
    for provider in
        "openai anthropic gemini deepseek qwen kimi glm minimax openrouter ollama vllm llamacpp"
            .split(' ')
            .chain(others)
    {
        catalog.model(&format!("{provider}/unlisted")).unwrap();
        for id in catalog
            .known_models(provider)
            .iter()
            .filter(|_| provider != "openrouter")
        {
            assert!(
                catalog.model(id).unwrap().info().context >= Some(200_000),
                "{id}"
            );
        }
    }
}

#[test]
fn the_default_model_is_of_the_first_provider_with_a_key() {
    assert_eq!(
        catalog("", &[("OPENAI_API_KEY", " ")]).default_model(),
        None
    );
    let keys = [("DEEPSEEK_API_KEY", "k"), ("ZAI_API_KEY", "k")];
    assert_eq!(
        catalog("", &keys).default_model().unwrap(),
        "deepseek/deepseek-flash"
    );
    assert_eq!(
        catalog("[own]\ndefault_model = 'm'", &keys)
            .default_model()
            .unwrap(),
        "own/m"
    );
    for (variable, model) in [
        ("ANTHROPIC_AUTH_TOKEN", Some("anthropic/claude-sonnet-5-6")),
        ("MOONSHOT_API_KEY", Some("kimi/kimi-k3.1-pro")),
        ("MOONSHOT_CN_API_KEY", Some("kimi-cn/kimi-k3.1-pro")),
        ("AZURE_OPENAI_API_KEY", None),
    ] {
        assert_eq!(
            catalog("", &[(variable, "k")]).default_model().as_deref(),
            model
        );
    }
}

#[tokio::test]
async fn anthropics_token_is_a_bearer_and_a_key_comes_before_it() {
    let mut talk = Talk::new("messages/m").await;
    let url = talk.provider.url();
    let env = [
        ("ANTHROPIC_BASE_URL", url.as_str()),
        ("ANTHROPIC_AUTH_TOKEN", "the-token"),
        ("ANTHROPIC_API_KEY", KEY),
    ];
    for (env, bearer, key) in [
        (&env[..2], Some("Bearer the-token"), None),
        (&env[..], None, Some(KEY)),
    ] {
        talk.model = catalog("", env).model("anthropic/m").unwrap();
        let headers = talk.sent().await.headers;
        assert_eq!(
            ["authorization", "x-api-key"].map(|name| headers.get(name).map(String::as_str)),
            [bearer, key]
        );
    }
    assert!(
        catalog("", &[])
            .key_variables()
            .contains(&"ANTHROPIC_AUTH_TOKEN".into()),
        "commands would see it"
    );
}

#[tokio::test]
async fn a_mainland_preset_has_the_same_models_and_takes_the_usual_key() {
    let mut talk = Talk::new("chat/m").await;
    let url = talk.provider.url();
    let env = [
        ("ZHIPUAI_BASE_URL", url.as_str()),
        ("ZAI_BASE_URL", "nonsense"),
        ("ZAI_API_KEY", KEY),
    ];
    talk.model = catalog("", &env).model("glm-cn/glm-5.4").unwrap();
    assert_eq!(talk.model.info().context, Some(1_000_000));
    assert_eq!(
        talk.turn(say("Hi")).await.unwrap().usage.nanodollars,
        None,
        "its prices are in yuan"
    );
    let asked = talk.sent().await;
    assert!(asked.key == KEY && asked.body["tool_stream"] == true);
    let unplaced = catalog("", &[("AZURE_OPENAI_API_KEY", KEY)]);
    assert!(refusal(&unplaced, "azure/m").contains("set AZURE_OPENAI_ENDPOINT"));
}

#[tokio::test]
async fn prices_and_context_sizes_come_from_the_table() {
    for (id, nanodollars) in [
        ("gemini/gemini-3.8-flash", Some(9_000_000)),
        ("anthropic/claude-opus-4-7", Some(30_000_000)),
        ("openai/gpt-6.2-astra", Some(48_000_000)),
        ("openai/gpt-6.2", None),
    ] {
        let done = Talk::new(id)
            .await
            .turn(say("Hi").usage(1000, 1000))
            .await
            .unwrap();
        assert_eq!(done.usage.nanodollars, nanodollars, "{id}");
    }
    let catalog = catalog(
        "",
        &[("OPENROUTER_API_KEY", "k"), ("ANTHROPIC_API_KEY", "k")],
    );
    for (id, context) in [
        ("anthropic/claude-sonnet-4-5", Some(200_000)),
        ("anthropic/claude-of-next-year", Some(1_000_000)),
        ("openrouter/anthropic/claude-haiku-4.5", Some(200_000)),
        (
            "openrouter/anthropic/claude-sonnet-5.6:nitro",
            Some(1_000_000),
        ),
        ("openrouter/openai/gpt-6.2-sol", Some(922_000)),
        ("openrouter/moonshotai/kimi-k2.6", Some(262_144)),
        ("openrouter/minimax/minimax-m3", Some(1_000_000)),
        ("openrouter/nobody/knows", None),
    ] {
        assert_eq!(catalog.model(id).unwrap().info().context, context, "{id}");
    }
}

#[test]
fn bad_settings_get_their_cause_and_cure() {
    let bare = catalog(
        "[own]\n[slow]\nbase_url = 'http://h'\nsilence_timeout_s = -1",
        &[("VLLM_BASE_URL", "localhost:8000")],
    );
    assert_eq!(
        refusal(&bare, "openai/m"),
        "There is no API key for openai/m; set OPENAI_API_KEY."
    );
    assert!(refusal(&bare, "opnai/m").contains("\"opnai\"; choose one of anthropic, azure"));
    assert!(refusal(&bare, "gpt").contains("provider/model"));
    assert!(refusal(&bare, "vllm/m").contains("set VLLM_BASE_URL"));
    assert!(refusal(&bare, "own/m").contains("base_url under [providers.own]"));
    assert!(refusal(&bare, "slow/m").contains("timeout of -1"));
    let broken = refusal(&catalog("", &[("OPENAI_API_KEY", "sec\nret")]), "openai/m");
    assert!(
        broken.contains("check OPENAI_API_KEY") && !broken.contains("ret"),
        "{broken}"
    );
    assert!(toml::from_str::<ProviderConfig>("base_ulr = 'x'").is_err());
    assert!(
        !format!(
            "{:?}",
            toml::from_str::<ProviderConfig>("api_key = 'secret'").unwrap()
        )
        .contains("secret")
    );
}

#[test]
fn the_file_overrides_a_preset_and_one_key_is_one_account() {
    let config = "[openai]\napi_key = 'k'\nmax_concurrent = 9\nmodels.'*' = { context = 5000, max_concurrent = 2 }";
    let info = |env, id| catalog(config, env).model(id).unwrap().info().clone();
    let first = info(&[], "openai/gpt-5.4");
    assert_eq!(
        (
            first.context,
            first.max_concurrent,
            first.key_max_concurrent
        ),
        (Some(5000), Some(2), Some(9))
    );
    assert_eq!(first.key_id, info(&[], "openai/other").key_id);
    assert_ne!(
        first.key_id,
        info(&[("OPENAI_API_KEY", "other")], "openai/gpt-5.4").key_id
    );
}

#[tokio::test]
async fn openai_at_another_address_speaks_plain_chat_and_the_environment_wins() {
    let mut talk = Talk::new("chat/m").await;
    for url in [
        talk.provider.url(),
        talk.provider.url() + "/",
        talk.provider.url() + "/chat/completions",
    ] {
        let env = [
            ("OPENAI_BASE_URL", url.as_str()),
            ("OPENAI_API_KEY", "from-env\n"),
        ];
        talk.model = catalog("[openai]\napi_key = 'from-file'", &env)
            .model("openai/gpt-4.1")
            .unwrap();
        talk.force_tool = Some("read");
        let asked = talk.sent().await;
        assert_eq!(
            (asked.format, asked.key.as_str()),
            (Format::Chat, "from-env")
        );
        assert_eq!(
            asked.body.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["model", "tools", "messages", "stream", "stream_options"]
        );
    }
    assert_eq!(talk.provider.log().len(), 3);
}

#[tokio::test]
async fn a_personal_model_takes_nothing_of_the_operators() {
    let mut talk = Talk::new("chat/m").await;
    let url = talk.provider.url();
    let config = format!(
        "[openai]\nbase_url = '{url}'\nheaders.x-team = 'operator'\nmodels.m.body.user = 'operator'"
    );
    let catalog = catalog(
        &config,
        &[("OPENAI_API_KEY", "operator"), ("OPENAI_BASE_URL", &url)],
    );
    for key in ["own-key", ""] {
        talk.model = catalog.personal("openai/m", Some(&url), key, true).unwrap();
        let asked = talk.sent().await;
        assert!(
            asked.key == key && !format!("{asked:?}").contains("operator"),
            "{asked:?}"
        );
    }
    assert!(
        catalog
            .personal("openai/m", Some(&url), "k", false)
            .err()
            .unwrap()
            .to_string()
            .contains("private address")
    );
    assert!(
        catalog.personal("openai/m", None, "k", false).is_ok(),
        "the operator's private URL was used"
    );
}
