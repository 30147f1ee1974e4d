use crate::{Error, error::clip};

/// Servers take these in place of the request's own method.
const METHOD_OVERRIDES: [&str; 3] =
    ["x-http-method-override", "x-http-method", "x-method-override"];

/// What one call may do, besides reaching the hosts that its [`Host`](crate::Host) allows.
#[derive(Clone, Debug, Default)]
pub struct Powers {
    /// Whether this operation may use `methods`. GET and HEAD are always allowed.
    pub writes: bool,
    /// In upper case.
    pub methods: Vec<String>,
    /// By name; `*` is any that is stored, and so none of the tab's own, such as `cookie:NAME`.
    pub credentials: Vec<String>,
    pub page: bool,
    pub storage: bool,
}

impl Powers {
    /// Checks a request's method, and any other that it asks the server to use instead.
    pub(crate) fn check_methods(&self, request: &crate::Request) -> Result<(), Error> {
        self.check_method(&request.method)?;
        for (name, value) in &request.headers {
            // CGI-style servers read `_` in a header's name as `-`.
            if METHOD_OVERRIDES.contains(&name.to_ascii_lowercase().replace('_', "-").as_str()) {
                self.check_method(value)?;
            }
        }
        let mut overrides = request.url.query_pairs().filter(|(name, _)| name == "_method");
        overrides.try_for_each(|(_, value)| self.check_method(&value))
    }

    fn check_method(&self, method: &str) -> Result<(), Error> {
        let method = clip(method, 40).to_ascii_uppercase();
        match method.as_str() {
            "GET" | "HEAD" => Ok(()),
            _ if !self.writes => Err(Error::ReadOnly(method)),
            _ if !self.methods.contains(&method) => Err(Error::MethodDenied(method)),
            _ => Ok(()),
        }
    }
}
