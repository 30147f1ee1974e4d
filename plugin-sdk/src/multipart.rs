//! Bodies of the kind that a form with a file field sends.

/// The fields of a `multipart/form-data` body, for [`Request::multipart`](crate::http::Request::multipart).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Multipart {
    /// Each with its headers.
    parts: Vec<Vec<u8>>,
}

/// A name as browsers write it between quotes, so that it cannot end its header.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A"))
}

impl Multipart {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a field. Its value may be a credential's placeholder.
    pub fn text(self, name: &str, value: impl AsRef<str>) -> Self {
        self.part(&quoted(name), value.as_ref().as_bytes())
    }

    /// Adds a file.
    pub fn file(
        self,
        name: &str,
        file_name: &str,
        content_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Self {
        let content_type = content_type.replace(['\r', '\n'], "");
        let head = format!(
            "{}; filename={}\r\nContent-Type: {content_type}",
            quoted(name),
            quoted(file_name)
        );
        self.part(&head, content.as_ref())
    }

    fn part(mut self, head: &str, content: &[u8]) -> Self {
        self.parts.push(
            [format!("Content-Disposition: form-data; name={head}\r\n\r\n").as_bytes(), content]
                .concat(),
        );
        self
    }

    /// The content type and the body.
    pub(crate) fn encode(&self) -> (String, Vec<u8>) {
        // The sandbox has no random numbers, so the boundary is the first that no part holds.
        let holds = |boundary: &str| {
            self.parts
                .iter()
                .any(|part| part.windows(boundary.len()).any(|bytes| bytes == boundary.as_bytes()))
        };
        let mut boundaries = (0_u64..).map(|number| format!("tabwright-part-{number:016x}"));
        let boundary = boundaries.find(|boundary| !holds(boundary)).unwrap_or_default();
        let mut body = Vec::new();
        for part in &self.parts {
            body.extend([format!("--{boundary}\r\n").as_bytes(), part, b"\r\n"].concat());
        }
        body.extend(format!("--{boundary}--\r\n").bytes());
        (format!("multipart/form-data; boundary={boundary}"), body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_callers_text_cannot_end_its_part_or_its_header() {
        let content = "--tabwright-part-0000000000000000\r\n";
        let (kind, body) =
            Multipart::new().file("f", "a\"\r\n.txt", "text/plain", content).encode();
        let boundary = "tabwright-part-0000000000000001";
        let head = "Content-Disposition: form-data; name=\"f\"; filename=\"a%22%0D%0A.txt\"\r\nContent-Type: text/plain";
        assert_eq!(kind, format!("multipart/form-data; boundary={boundary}"));
        assert_eq!(
            String::from_utf8(body).unwrap(),
            format!("--{boundary}\r\n{head}\r\n\r\n{content}\r\n--{boundary}--\r\n")
        );
    }
}
