//! Which modules of a crate use which, read from its source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// A module's path from its crate's root.
pub type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each `use` brings in, and from where.
    imports: BTreeMap<String, Vec<String>>,
    paths: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Name, Module>);

impl Crate {
    /// Reads the root's source, and that of its modules in `folder`. Test modules are left out.
    pub fn read(root: &str, folder: &Path) -> Self {
        let mut read = Self::default();
        read.add(Vec::new(), syn::parse_file(root).unwrap().items, folder);
        read
    }

    fn add(&mut self, name: Name, items: Vec<Item>, folder: &Path) {
        let mut module = Module::default();
        for item in items {
            match item {
                Item::Mod(child) if child.ident == "tests" => {}
                Item::Mod(child) => {
                    let own = folder.join(child.ident.to_string());
                    let in_file = || {
                        let source = std::fs::read_to_string(own.with_extension("rs"))
                            .or_else(|_| std::fs::read_to_string(own.join("mod.rs")));
                        syn::parse_file(&source.unwrap()).unwrap().items
                    };
                    let items = child.content.map_or_else(in_file, |inline| inline.1);
                    self.add(
                        [&name[..], &[child.ident.to_string()]].concat(),
                        items,
                        &own,
                    );
                }
                item => module.visit_item(&item),
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines what a path names, through any re-exports.
    fn definer(&self, from: &[String], path: &[String]) -> Name {
        let Some((first, rest)) = path.split_first() else {
            return from.to_vec();
        };
        let child = [from, std::slice::from_ref(first)].concat();
        match (first.as_str(), self.0[from].imports.get(first)) {
            ("crate", _) => self.definer(&[], rest),
            ("self", _) => self.definer(from, rest),
            ("super", _) => self.definer(&from[..from.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            (_, Some(source)) if source[0] != *first => {
                self.definer(from, &[source, rest].concat())
            }
            _ => from.to_vec(),
        }
    }

    /// Each pair of sibling modules of which the first, or a part of it, uses the second.
    pub fn uses(&self) -> BTreeSet<(Name, Name)> {
        let between_siblings = |(user, path): (&Name, &Vec<String>)| {
            let used = self.definer(user, path);
            let parting = user.iter().zip(&used).position(|(a, b)| a != b)?;
            Some((user[..=parting].to_vec(), used[..=parting].to_vec()))
        };
        let paths = (self.0.iter())
            .flat_map(|(name, module)| module.paths.iter().map(move |path| (name, path)));
        paths.filter_map(between_siblings).collect()
    }

    /// Each use that is part of a cycle, as `user -> used`.
    pub fn cycles(&self) -> Vec<String> {
        let uses = self.uses();
        let leads_back = |(user, used): &&(Name, Name)| {
            let (mut reached, mut next) = (BTreeSet::new(), vec![used]);
            while let Some(module) = next.pop() {
                let onward = uses.iter().filter(|pair| pair.0 == *module);
                next.extend(onward.map(|pair| &pair.1).filter(|&to| reached.insert(to)));
            }
            reached.contains(user)
        };
        (uses.iter().filter(leads_back))
            .map(|(user, used)| format!("{} -> {}", user.join("::"), used.join("::")))
            .collect()
    }
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
        let (name, source) = match tree {
            UseTree::Path(path) => return self.import(&with(&path.ident), &path.tree),
            UseTree::Group(group) => {
                return (group.items.iter()).for_each(|tree| self.import(prefix, tree));
            }
            UseTree::Name(own) if own.ident == "self" => (prefix.last().cloned(), prefix.to_vec()),
            UseTree::Name(item) => (Some(item.ident.to_string()), with(&item.ident)),
            UseTree::Rename(item) => (Some(item.rename.to_string()), with(&item.ident)),
            UseTree::Glob(_) => (None, prefix.to_vec()),
        };
        self.imports.extend(name.map(|name| (name, source.clone())));
        self.paths.push(source);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter();
        (self.paths).push(segments.map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}
