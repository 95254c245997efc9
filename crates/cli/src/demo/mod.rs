//! `demo`: the whole flow on a sample folder. Only the model is scripted.

mod script;

use depute::{Config, Error, Result, Runtime, core::settings::Language, text};

use crate::{exit::Exit, inspect, output, run::Watch};

const SAMPLE: [(&str, &str); 2] = [
    ("prices.txt", include_str!("sample/prices.txt")),
    ("orders.txt", include_str!("sample/orders.txt")),
];
const REQUEST: &str = "Fix the price list, and write a receipt for today's orders.";

pub async fn demo() -> Result<Exit> {
    let failed =
        |error: std::io::Error| Error::Unavailable(text!("cli-no-temporary-folder", cause = error));
    let root = tempfile::Builder::new()
        .prefix("depute-demo-")
        .tempdir()
        .map_err(failed)?;
    let shop = root.path().join("shop");
    std::fs::create_dir(&shop).map_err(failed)?;
    SAMPLE
        .iter()
        .try_for_each(|(name, content)| std::fs::write(shop.join(name), content))
        .map_err(failed)?;

    let provider = depute_testkit::Provider::cast(script::cast()).await;
    let environment = [
        (
            "DEPUTE_HOME",
            root.path().join("data").display().to_string(),
        ),
        ("DEPUTE_MODEL", "openai/scripted".into()),
        ("OPENAI_BASE_URL", provider.url().to_string()),
        ("OPENAI_API_KEY", "none".into()),
    ];
    let config = Config::from_env(
        environment
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
    )?;
    let session = Runtime::builder()
        .with_everything()
        .config(config)
        .build()
        .await?
        .local(&shop)?
        .session("demo")?;

    output::note(&format!(
        "The model is scripted; the runtime, stages and merges are real.\n\n$ depute run {REQUEST:?}"
    ));
    let watch = Watch::new(&session, false).await?;
    let exit = watch.until_rest(&session.send(REQUEST).await?).await?;
    output::line(&format!(
        "\n$ depute show demo\n{}",
        inspect::run_tree(&session.overview().await?, Language::En)
    ));
    for name in ["prices.txt", "receipt.txt"]
        .into_iter()
        .filter(|_| exit == Exit::Done)
    {
        output::line(&format!(
            "$ cat {name}\n{}",
            std::fs::read_to_string(shop.join(name)).map_err(failed)?
        ));
    }
    Ok(exit)
}
