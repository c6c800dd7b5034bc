//! Charts that print in grey as well as in colour.

use maud::{Markup, html};

/// A bar for each row, with its count beside it.
pub fn bars<'a>(rows: impl IntoIterator<Item = (&'a str, usize, &'a str)>) -> Markup {
    let rows = Vec::from_iter(rows);
    let most = rows.iter().map(|row| row.1).max().unwrap_or(0).max(1);
    html! {
        table.bars { @for (name, count, class) in rows {
            tr {
                th { (name) }
                td { (count) }
                td { svg width="100%" height="10" aria-hidden="true" {
                    rect class=(class) width={ (100 * count / most) "%" } height="10" {}
                } }
            }
        } }
    }
}

/// A column for each day of the month, of its visits with its referrals inside.
pub fn days(days: &[[usize; 2]]) -> Markup {
    const HEIGHT: usize = 60;
    let most = days.iter().map(|day| day[0]).max().unwrap_or(0).max(1);
    html! {
        svg.days viewBox="0 -12 700 86" role="img" aria-label="Visits and referrals on each day" {
            @for (at, &[visits, referred]) in days.iter().enumerate() {
                @let middle = (2 * at + 1) * 350 / days.len();
                @for (count, class) in [(visits, "plain"), (referred, "refer")] {
                    @let height = (HEIGHT * count).div_ceil(most);
                    rect class=(class) x=(middle - 8) y=(HEIGHT - height) width="16" height=(height) {}
                }
                @if visits > 0 { text x=(middle) y=((HEIGHT - HEIGHT * visits / most) as i32 - 3) { (visits) } }
                text.axis x=(middle) y="72" { (at + 1) }
            }
            line x2="700" y1=(HEIGHT) y2=(HEIGHT) {}
        }
    }
}

/// A figure and its interval on a scale from 0 to 100%.
pub fn interval(value: f64, [low, high]: [f64; 2]) -> Markup {
    let [value, low, high] = [value, low, high].map(|share| format!("{:.1}%", 4.0 + 92.0 * share));
    html! {
        svg width="100%" height="10" aria-hidden="true" {
            line x1="4%" x2="96%" y1="5" y2="5" {}
            line.interval x1=(low) x2=(high) y1="5" y2="5" {}
            circle cx=(value) cy="5" r="4" {}
        }
    }
}
