//! WGSL text as tokens and module-scope items, so that it can be written out again with some tokens substituted.
//!
//! naga's IR has no spans for directives, aliases or the names of types, and its WGSL writer loses layouts and names.

use std::{collections::HashMap, iter, ops::Range};

/// A directive or a module-scope declaration.
pub struct Item<'a> {
    /// Its tokens, from its first attribute to its closing `;` or `}`.
    pub tokens: Range<usize>,
    /// The token of its `fn`, `var`, `enable` or the like.
    pub keyword: usize,
    /// The name that it declares.
    pub name: Option<&'a str>,
}

pub struct Source<'a> {
    pub text: &'a str,
    /// The bytes of each word, number, string and punctuation character.
    tokens: Vec<Range<usize>>,
    pub items: Vec<Item<'a>>,
    items_by_name: HashMap<&'a str, usize>,
}

impl<'a> Source<'a> {
    /// Splits any text. The result means something only if the text is valid WGSL.
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut source = Self { text, tokens: tokenize(text), items: Vec::new(), items_by_name: HashMap::new() };
        let mut start = 0;
        while let Some(item) = source.item_from(start) {
            start = item.tokens.end;
            source.items_by_name.extend(item.name.map(|name| (name, source.items.len())));
            source.items.push(item);
        }
        source
    }

    fn item_from(&self, start: usize) -> Option<Item<'a>> {
        let (mut depth, mut keyword) = (0, None);
        let last = (start..self.tokens.len()).find(|&index| {
            let token = self.token(index);
            match token {
                "(" | "{" => depth += 1,
                ")" | "}" => depth -= 1,
                _ if depth == 0 && keyword.is_none() && token != "@" && self.before(index) != "@" => {
                    keyword = Some(index);
                }
                _ => {}
            }
            depth == 0 && matches!(token, ";" | "}")
        })?;
        let keyword = keyword.unwrap_or(last);
        let name = match self.token(keyword) {
            "var" if self.token(keyword + 1) == "<" => self.find(keyword..last, ">").map(|end| end + 1),
            "var" | "const" | "override" | "fn" | "struct" | "alias" => Some(keyword + 1),
            _ => None,
        };
        Some(Item { tokens: start..last + 1, keyword, name: name.map(|index| self.token(index)) })
    }

    /// A token's text, or nothing past the end.
    pub fn token(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |bytes| &self.text[bytes.clone()])
    }

    fn before(&self, index: usize) -> &'a str {
        self.token(index.wrapping_sub(1))
    }

    /// The first byte of a token.
    pub fn offset(&self, index: usize) -> usize {
        self.tokens[index].start
    }

    /// The first token of a span.
    pub fn token_at(&self, span: naga::Span) -> Option<usize> {
        span.to_range().map(|bytes| self.tokens.partition_point(|token| token.start < bytes.start))
    }

    /// The first token among `tokens` that reads `text`.
    pub fn find(&self, mut tokens: Range<usize>, text: &str) -> Option<usize> {
        tokens.find(|&index| self.token(index) == text)
    }

    /// The module-scope declaration of `name`.
    pub fn declaration(&self, name: &str) -> Option<&Item<'a>> {
        self.items_by_name.get(name).map(|&index| &self.items[index])
    }

    /// Whether an item has the attribute `@name`.
    pub fn has_attribute(&self, item: &Item, name: &str) -> bool {
        (item.tokens.start..item.keyword).any(|index| self.before(index) == "@" && self.token(index) == name)
    }

    /// The tokens of each attribute that has arguments, anywhere in an item.
    pub fn attributes(&self, item: &Item) -> impl Iterator<Item = Range<usize>> {
        let starts = item.tokens.clone().filter(|&index| self.token(index) == "@" && self.token(index + 2) == "(");
        starts.filter_map(|start| {
            let mut depth = 0;
            let closes = |&index: &usize| {
                depth += i32::from(self.token(index) == "(") - i32::from(self.token(index) == ")");
                depth == 0
            };
            Some(start..(start + 2..self.tokens.len()).find(closes)? + 1)
        })
    }

    pub fn is_directive(&self, item: &Item) -> bool {
        matches!(self.token(item.keyword), "enable" | "requires" | "diagnostic")
    }

    /// The first byte of each line.
    pub fn line_starts(&self) -> impl Iterator<Item = usize> {
        let breaks = self.text.match_indices(is_line_break).filter(|&(at, _)| !self.text[at..].starts_with("\r\n"));
        iter::once(0).chain(breaks.map(|(at, line_break)| at + line_break.len()))
    }

    /// The number in each `@binding` attribute that is a plain decimal.
    pub fn binding_numbers(&self) -> Vec<u32> {
        let attributes =
            (0..self.tokens.len()).filter(|&index| self.before(index) == "@" && self.token(index) == "binding");
        attributes.filter_map(|index| self.token(index + 2).parse().ok()).collect()
    }

    /// The tokens of an item that are looked up in a scope, or declared in one: not members, attributes or the
    /// context-dependent names of directives and attributes.
    pub fn identifiers(&self, item: &Item) -> impl Iterator<Item = (usize, &'a str)> {
        let in_struct = self.token(item.keyword) == "struct";
        let in_directive = self.is_directive(item);
        let mut in_attribute = false;
        item.tokens.clone().map(|index| (index, self.token(index))).filter(move |&(index, token)| {
            let before = self.before(index);
            in_attribute |= before == "@" && matches!(token, "builtin" | "interpolate" | "diagnostic");
            in_attribute &= token != ")";
            let declares_member = in_struct && self.token(index + 1) == ":";
            token.starts_with(|first: char| is_word_part(first) && !first.is_ascii_digit())
                && !(in_directive || in_attribute || declares_member || matches!(before, "." | "@"))
        })
    }

    /// The text of an item with some tokens substituted. Everything between tokens is kept, so lines stay in place.
    pub fn write(&self, item: &Item, substitutes: &HashMap<usize, String>, out: &mut String) {
        let mut written = self.offset(item.tokens.start);
        for index in item.tokens.clone() {
            if let Some(substitute) = substitutes.get(&index) {
                out.push_str(&self.text[written..self.offset(index)]);
                out.push_str(substitute);
                written = self.tokens[index].end;
            }
        }
        out.push_str(&self.text[written..self.bytes(item).end]);
    }

    /// [`Self::write`] for the whole text.
    pub fn write_all(&self, substitutes: &HashMap<usize, String>, out: &mut String) {
        let mut written = 0;
        for item in &self.items {
            out.push_str(&self.text[written..self.bytes(item).start]);
            self.write(item, substitutes, out);
            written = self.bytes(item).end;
        }
        out.push_str(&self.text[written..]);
    }

    /// The bytes of an item.
    pub fn bytes(&self, item: &Item) -> Range<usize> {
        self.offset(item.tokens.start)..self.tokens[item.tokens.end - 1].end
    }

    pub fn enable_directives(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| self.token(item.keyword) == "enable")
    }

    /// The extensions that an `enable` directive lists.
    pub fn extensions(&self, directive: &Item) -> impl Iterator<Item = &'a str> {
        (directive.keyword + 1..directive.tokens.end - 1).step_by(2).map(|index| self.token(index))
    }

    /// The tokens of `enable` directives that name `extension`.
    pub fn enables(&self, extension: &str) -> impl Iterator<Item = usize> {
        let tokens = self.enable_directives().flat_map(|item| item.tokens.clone());
        tokens.filter(move |&index| self.token(index) == extension)
    }
}

pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

/// Outside comments and strings, valid WGSL has non-ASCII characters only in blanks and identifiers.
fn is_word_part(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c))
}

fn tokenize(text: &str) -> Vec<Range<usize>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find(is_line_break), false),
            '/' if rest.starts_with("/*") => (block_comment_length(rest), false),
            '"' => (rest[1..].find('"').map(|inside| inside + 2), true),
            _ if is_word_part(first) => (rest.find(|c| !is_word_part(c)), true),
            _ => (Some(first.len_utf8()), !is_blank(first)),
        };
        let end = start + length.unwrap_or(rest.len());
        if is_token {
            tokens.push(start..end);
        }
        start = end;
    }
    tokens
}

/// Block comments nest.
fn block_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (0, 0);
    loop {
        match text.as_bytes().get(length..length + 2)? {
            b"/*" => (depth, length) = (depth + 1, length + 2),
            b"*/" if depth == 1 => return Some(length + 2),
            b"*/" => (depth, length) = (depth - 1, length + 2),
            _ => length += 1,
        }
    }
}
