//! The parts of the Collector's OTTL that we lack, so that they are not taken for misspellings.

use super::Level;

const FUNCTIONS: &str = "\
    All Any CommunityID ConvertAttributesToElementsXML ConvertTextToElementsXML Day Decode ExtractGrokPatterns \
    Filter Find FormatTime GetXML Hex Hour Index InsertXML IsEmpty IsInCIDR IsValidLuhn MapEach MapKeys Minute \
    Month Murmur3Hash Murmur3Hash128 Nanosecond ParseCEF ParseCLF ParseCSV ParseELF ParseInt ParseLEEF \
    ParseSeverity ParseSimplifiedXML ParseXML ProfileID Reduce RemoveXML Second SliceToMap Sort Time ToCamelCase \
    ToSnakeCase ToValidUTF8 TruncateTime URL UUID UUIDv7 UserAgent Weekday When XXH128 XXH3 Year \
    aggregate_on_attribute_value clear convert_exponential_histogram_to_histogram \
    convert_summary_count_val_to_sum convert_summary_quantile_val_to_gauge convert_summary_sum_val_to_sum \
    extract_avg_metric extract_percentile_metric merge_histogram_buckets stringify_all";

/// Each with all that lies below it.
const PATHS: [&str; 12] = [
    "data_points",
    "events",
    "exemplar",
    "exemplars",
    "kind.deprecated_string",
    "links",
    "negative",
    "otelcol",
    "positive",
    "profile",
    "quantile_values",
    "scale",
];

pub fn is_function(name: &str) -> bool {
    FUNCTIONS.split(' ').any(|own| own == name)
}

/// `written` may start with its context.
pub fn is_path(written: &str) -> bool {
    let prefixed = written.split_once('.').filter(|(context, _)| Level::named(context).is_some());
    let path = prefixed.map_or(written, |(_, path)| path);
    let is_below =
        |own: &&str| path.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    path == "status" || PATHS.iter().any(is_below)
}

pub fn is_choice(param: &str, word: &str) -> bool {
    matches!((param, word), ("to_case", "snake" | "camel"))
}

/// `position` counts from 0.
pub fn is_extra_argument(function: &str, position: usize) -> bool {
    matches!((function, position), ("flatten", 3) | ("Base64Encode", 1))
}
