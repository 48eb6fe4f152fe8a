//! Search by spoken example with k-DR graphs, after Aoyama et al., "Zero-resource spoken term detection
//! using hierarchical graph-based similarity search" (ICASSP 2014).
//!
//! A segment starts at every frame and is named by that frame's row. Two segments of one length are
//! compared by banded DTW, whose cost is the sum of `ONE - similarity` along the best path.
//!
//! ```text
//! build:   seeds -> neighbours (K-NN lists) -> reduce (the k-DR rule) -> graph
//! search:  probe (linear, lb) or walk (gss, hgss) -> best (the top T) -> fusion
//! ```
//!
//! Only `reduce` and `walk` are the graph method proper, and neither knows what a segment is.

mod best;
pub mod fusion;
mod graph;
mod neighbours;
mod probe;
mod reduce;
mod seeds;
mod segments;
mod shortlist;
mod sweep;
#[cfg(test)]
mod tests;
mod walk;

pub use graph::{Damaged, Graph};
pub use neighbours::{Lists, neighbours};
pub use probe::{Counts, Method, Probe};
pub use reduce::{Arrays, reduce};
pub use segments::{LONGEST_SEGMENT, Segments};
pub use shortlist::{Cost, FAR, Scored};
