//! Controls, each with its label.

use maud::{Markup, html};

use super::words::{capital, spoken};

pub(in crate::web) fn line(name: &str, label: &str, value: Option<&str>) -> Markup {
    input("text", name, label, value)
}

pub(in crate::web) fn input(sort: &str, name: &str, label: &str, value: Option<&str>) -> Markup {
    html! { label { span { (label) } input type=(sort) name=(name) value=[value] autocomplete="off"; } }
}

pub(in crate::web) fn required(name: &str, label: &str) -> Markup {
    html! { label { span { (label) } input name=(name) required autocomplete="off"; } }
}

pub(in crate::web) fn text(name: &str, label: &str, value: &str) -> Markup {
    html! { label { span { (label) } textarea name=(name) rows="4" { (value) } } }
}

pub(in crate::web) fn hidden(name: &str, value: impl ToString) -> Markup {
    html! { input type="hidden" name=(name) value=(value.to_string()); }
}

pub(in crate::web) fn switch(name: &str, label: &str, is_on: bool) -> Markup {
    html! { label.switch { input type="checkbox" name=(name) checked[is_on]; span { (label) } } }
}

/// A choice among words. An empty one stands for no choice, and is shown as "Any".
pub(in crate::web) fn choice(name: &str, label: &str, words: &[impl ToString], chosen: Option<&str>) -> Markup {
    html! {
        label {
            span { (label) }
            select name=(name) {
                @for word in words.iter().map(ToString::to_string) {
                    option value=(word) selected[chosen == Some(&word)] {
                        @if word.is_empty() { "Any" } @else if ["space", "agent", "provider"].contains(&name) { (word) } @else {
                            (capital(spoken(&word)))
                        }
                    }
                }
            }
        }
    }
}

/// The button that says which act a form is for.
pub(in crate::web) fn submit(act: &str, label: &str) -> Markup {
    html! { button.primary name="act" value=(act) { (label) } }
}

/// A form that is only a button.
pub(in crate::web) fn button(url: &str, act: &str, label: &str) -> Markup {
    html! { form.inline method="post" action=(url) { button name="act" value=(act) { (label) } } }
}

/// A line to paste elsewhere, with a button that copies it.
pub(in crate::web) fn copyable(text: &str) -> Markup {
    html! { .copyable { code { (text) } button type="button" data-copy=(text) { "Copy" } } }
}

/// A button that unfolds a form. Only one is open at a time.
pub(in crate::web) fn drawer(url: &str, label: &str, key: Option<&str>, fields: Markup) -> Markup {
    html! {
        details.drawer name="drawer" {
            summary.button data-key=[key] { (label) @if let Some(key) = key { " " kbd { (key.to_uppercase()) } } }
            form.stack method="post" action=(url) { (fields) }
        }
    }
}
