use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabwright_sdk::http::{self, Multipart, Request};
use tabwright_sdk::{Result, bail, credential, page};

tabwright_sdk::operations! {
    /// Finds authors by a part of their name.
    read find_authors;
    /// The addresses of the lists that the open page links to.
    read list_models;
    /// Adds an author.
    write add_author;
    /// Adds a book with a sample of its text.
    write add_book;
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    name: String,
}

#[derive(Deserialize, Serialize)]
struct Author {
    id: String,
    text: String,
}

#[derive(Deserialize)]
struct Found {
    results: Vec<Author>,
}

fn find_authors(Named { name }: Named) -> Result<Vec<Author>> {
    let request =
        http::get("/admin/autocomplete/?app_label=library&model_name=book&field_name=author");
    Ok(request.query("term", name).send()?.json::<Found>()?.results)
}

fn list_models() -> Result<Vec<String>> {
    page::attrs(".app-library th a", "href")
}

/// Django shows a form again if it refuses it, and otherwise goes on to the list.
fn save(request: Request) -> Result<()> {
    let response = request.send()?;
    response.check()?;
    if response.url.contains("/login/") {
        bail!(LoginRequired, "Django asks for a sign-in");
    }
    if response.url.ends_with("/add/") {
        bail!(SiteError, "Django refused the form");
    }
    Ok(())
}

fn add_author(Named { name }: Named) -> Result<()> {
    let token = credential("cookie:csrftoken")?;
    save(
        http::post("/admin/library/author/add/")
            .form(&[("name", &name), ("csrfmiddlewaretoken", &token)]),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Book {
    name: String,
    isbn: String,
    /// An id from find-authors.
    author: String,
    sample: String,
}

fn add_book(book: Book) -> Result<()> {
    let fields = Multipart::new()
        .text("csrfmiddlewaretoken", credential("cookie:csrftoken")?)
        .text("name", book.name)
        .text("isbn", &book.isbn)
        .text("author", book.author)
        .file("sample", &format!("{}.txt", book.isbn), "text/plain", book.sample);
    save(http::post("/admin/library/book/add/").multipart(&fields))
}
