//! The user's own prices.

use super::bill::Tariff;
use super::rates::Rates;
use crate::config::{ConfigError, FromNode, Node, Table, Wildcards};

pub struct Override {
    model: Option<Wildcards>,
    provider: Option<Wildcards>,
    service: Option<Wildcards>,
    pub rates: Rates,
}

impl Override {
    pub fn names_a_service(&self) -> bool {
        self.service.is_some()
    }

    pub fn applies_to(&self, tariff: &Tariff<'_>, service: &[u8]) -> bool {
        let fits =
            |names: &Option<Wildcards>, name: &[u8]| names.as_ref().is_none_or(|names| names.matches(name));
        tariff.models.iter().any(|model| fits(&self.model, model))
            && fits(&self.provider, tariff.provider)
            && fits(&self.service, service)
    }

    fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let (model, provider, service) =
            (table.optional("model")?, table.optional("provider")?, table.optional("service")?);
        let (Rate(input), Rate(output)) = (table.required("input")?, table.required("output")?);
        let rates = Rates {
            input,
            cache_read: table.or("cache_read", Rate(input))?.0,
            cache_write: table.or("cache_write", Rate(input))?.0,
            output,
            reasoning: output,
            call: 0.0,
        };
        Ok(Self { model, provider, service, rates })
    }
}

impl FromNode<'_> for Override {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.table(Self::read)
    }
}

struct Rate(f64);

impl FromNode<'_> for Rate {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        let rate = node.read().ok().filter(|rate| (0.0..=1e12).contains(rate));
        rate.map(Self).ok_or_else(|| node.expected("US dollars for a million tokens, such as 0.15"))
    }
}
