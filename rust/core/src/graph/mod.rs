//! Graphs, and the sweep that makes their overlap edges.

mod adjacency;
pub mod overlap;
mod tally;

pub use adjacency::{Arc, Graph};
pub(crate) use tally::Tally;

/// The two vertices that an undirected edge joins.
pub type Edge = [u32; 2];

/// Cuts `items` into consecutive pieces of these lengths, so that each thread can fill its own.
fn pieces<T>(mut items: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.into_iter().map(|length| items.split_off_mut(..length).expect("the pieces fit")).collect()
}
