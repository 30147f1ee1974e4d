use tabwright_sdk::{Result, page};

// An operation with parameters takes one struct:
//
//     #[derive(serde::Deserialize, schemars::JsonSchema)]
//     struct Search {
//         /// Words to look for.
//         query: String,
//     }
//
//     fn search(params: Search) -> Result<tabwright_sdk::Value> {
//         tabwright_sdk::http::get("/api/search").query("q", params.query).send()?.json()
//     }
//
// `cargo doc -p tabwright-sdk --open` shows the rest.
tabwright_sdk::operations! {
    /// The title of the page.
    read title;
}

fn title() -> Result<String> {
    // An SVG's <title> is a tooltip, and a page need not have a title at all.
    Ok(page::texts("title:not(svg *)")?.into_iter().next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use tabwright_sdk::{fake::FakeHost, json};

    #[test]
    fn title_comes_from_the_page() {
        let host = FakeHost::new(super::operations());
        host.element("title:not(svg *)", "Hello");
        assert_eq!(host.call("title", json!({})), Ok(json!("Hello")));
    }
}
