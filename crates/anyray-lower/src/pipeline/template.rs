//! WGSL templates.

/// A template with each `$NAME` replaced.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = template.split('$');
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) =
            part.split_at(part.find(|c: char| !c.is_ascii_uppercase() && c != '_').unwrap_or(part.len()));
        let (_, value) = values.iter().find(|(known, _)| *known == name).expect("each placeholder has a value");
        out.extend([value, rest]);
    }
    out
}
