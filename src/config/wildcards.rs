use regex::bytes::Regex;

use super::{ConfigError, Content, FromNode, Node};

/// A name or a list of names, in any case, in which `*` stands for anything.
#[derive(Clone, Debug)]
pub struct Wildcards(Regex);

impl Wildcards {
    pub fn matches(&self, name: &[u8]) -> bool {
        self.0.is_match(name)
    }
}

impl FromNode<'_> for Wildcards {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        let names = if let Content::List(_) = node.content { node.read()? } else { vec![node.text()?] };
        let pattern = |name: &&str| name.split('*').map(regex::escape).collect::<Vec<_>>().join("(?s-u:.*)");
        let choices: Vec<_> = names.iter().map(pattern).collect();
        let regex = Regex::new(&format!("(?i)^(?:{})$", choices.join("|")));
        regex.map(Self).map_err(|_| node.error("there are too many names here; use * to shorten the list"))
    }
}
