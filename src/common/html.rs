//! Pages that need nothing outside themselves.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{Markup, PreEscaped, html};

/// Even if markup got into the page, it could run nothing and fetch nothing.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A page's head, with its style inside it.
pub fn head(title: &str, style: &'static str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) }
            style { (PreEscaped(style)) }
        }
    }
}

/// A picture that travels inside its page.
pub fn embedded_jpeg(jpeg: &[u8], description: &str) -> Markup {
    html! { img alt=(description) src={ "data:image/jpeg;base64," (PreEscaped(BASE64_STANDARD.encode(jpeg))) }; }
}
