use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_sdk::{Result, credential, http, json};

tabwright_sdk::operations! {
    /// The text of a file.
    read read_file;
    /// Saves a text file.
    write write_file;
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct File {
    name: String,
    content: String,
}

fn address(name: &str) -> Result<String> {
    Ok(format!("/api/contents/{}", http::segment(name)?))
}

fn read_file(Named { name }: Named) -> Result<String> {
    Ok(http::get(address(&name)?).query("format", "text").send()?.json::<File>()?.content)
}

fn write_file(File { name, content }: File) -> Result<()> {
    http::request("PUT", address(&name)?)
        .header("X-XSRFToken", credential("cookie:_xsrf")?)
        .json(&json!({"type": "file", "format": "text", "content": content}))
        .send()?
        .check()
}
