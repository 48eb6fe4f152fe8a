//! A weighted, undirected graph in compressed sparse rows: 16 bytes per edge and 4 per vertex.
//!
//! petgraph's `Csr` needs its edges sorted and unique, and sorting them would take longer than
//! clustering them. Here a counting sort places them, and repeated edges stay as parallel arcs.

use std::ops::Range;

use rayon::prelude::*;

use super::{Edge, Tally};
use crate::simd::prefetch;
use crate::stop::Stop;

/// Building is bound by memory, and each further thread needs its own table of cursors.
const MOST_BUILDERS: usize = 8;

/// With fewer vertices than this, their labels stay in the cache and looking ahead only costs time.
const FEWEST_UNCACHED: usize = 1 << 18;
/// How many vertices pass between one step of looking ahead and the next.
const STAGE: usize = 4;

/// One direction of an edge. Its weight is positive.
#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub target: u32,
    pub weight: f32,
}

pub struct Graph {
    offsets: Vec<u32>,
    arcs: Vec<Arc>,
    /// Each self-loop's vertex and weight. They add to a vertex's strength but link it to nothing.
    loops: Vec<(u32, f32)>,
}

/// Lets several threads fill one buffer.
struct Slots(*mut Arc);

// SAFETY: the only access is `write`, whose callers promise to use different slots.
unsafe impl Sync for Slots {}

impl Slots {
    /// # Safety
    /// `slot` lies within the buffer, and no other thread uses it.
    unsafe fn write(&self, slot: u32, arc: Arc) {
        // SAFETY: as the caller promised.
        unsafe { self.0.add(slot as usize).write(arc) }
    }
}

impl Graph {
    /// The most edges whose arcs can be counted in 32 bits.
    pub const MOST_EDGES: usize = u32::MAX as usize / 2;

    /// A vertex lists its arcs in the order of `edges`, at any thread count. Edges of weight 0 are left out.
    ///
    /// # Panics
    /// If an edge names a vertex beyond `vertices`, or there are more than [`Self::MOST_EDGES`].
    pub fn new(vertices: usize, edges: &[Edge], weights: &[f32], stop: &Stop) -> Self {
        assert!(edges.len() == weights.len() && edges.len() <= Self::MOST_EDGES);
        let builders = rayon::current_num_threads().min(MOST_BUILDERS).min(1 + edges.len() / (vertices + 1));
        let share = edges.len().div_ceil(builders).max(1);
        let shares = || edges.par_chunks(share).zip(weights.par_chunks(share));

        let (mut cursors, loops): (Vec<Vec<u32>>, Vec<Vec<_>>) = shares()
            .map(|(edges, weights)| {
                let (mut degrees, mut loops) = (vec![0; vertices], Vec::new());
                for (&[a, b], &weight) in edges.iter().zip(weights).take_while(|_| !stop.raised()) {
                    if a == b {
                        loops.push((a, weight));
                    } else if weight > 0.0 {
                        degrees[a as usize] += 1;
                        degrees[b as usize] += 1;
                    }
                }
                (degrees, loops)
            })
            .unzip();

        let (mut offsets, mut total) = (vec![0; vertices + 1], 0);
        for vertex in 0..vertices {
            for cursors in &mut cursors {
                total += std::mem::replace(&mut cursors[vertex], total);
            }
            offsets[vertex + 1] = total;
        }

        let mut arcs = Vec::with_capacity(total as usize);
        let slots = Slots(arcs.as_mut_ptr());
        shares().zip(cursors).for_each(|((edges, weights), mut cursors)| {
            for (&[a, b], &weight) in edges.iter().zip(weights).take_while(|_| !stop.raised()) {
                if a != b && weight > 0.0 {
                    for (source, target) in [(a, b), (b, a)] {
                        let cursor = &mut cursors[source as usize];
                        // SAFETY: this share was given one slot below `total` for each arc that it
                        // counted, and it now meets the same arcs, or none if it was stopped.
                        unsafe { slots.write(*cursor, Arc { target, weight }) };
                        *cursor += 1;
                    }
                }
            }
        });
        if stop.raised() {
            return Self { offsets: vec![0; vertices + 1], arcs: Vec::new(), loops: Vec::new() };
        }
        // SAFETY: the shares' slots tile `0..total`, and as no share was stopped, each has been written.
        unsafe { arcs.set_len(total as usize) };
        Self { offsets, arcs, loops: loops.concat() }
    }

    pub fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn arcs(&self, vertex: u32) -> &[Arc] {
        &self.arcs[row(&self.offsets, vertex as usize)]
    }

    /// Prepares for a walk over `upcoming` vertices, a few steps ahead, that reads their neighbours' labels.
    ///
    /// An offset leads to arcs, an arc to a label and a label to its sum. In a graph too large for the cache
    /// each of those is a wait on memory, so each is asked for a few vertices earlier than the next.
    #[inline]
    pub(crate) fn look_ahead(&self, upcoming: &[u32], labels: &[u32], tally: &Tally) {
        if self.vertices() < FEWEST_UNCACHED || upcoming.len() <= 4 * STAGE {
            return;
        }
        prefetch(&self.offsets, upcoming[4 * STAGE] as usize);
        prefetch(labels, upcoming[4 * STAGE] as usize);
        let arcs = row(&self.offsets, upcoming[3 * STAGE] as usize);
        for arc in [arcs.start, arcs.start.midpoint(arcs.end), arcs.end] {
            prefetch(&self.arcs, arc);
        }
        self.arcs(upcoming[2 * STAGE]).iter().for_each(|arc| prefetch(labels, arc.target as usize));
        self.arcs(upcoming[STAGE]).iter().for_each(|arc| tally.prefetch(labels[arc.target as usize]));
    }

    /// The total weight at each vertex, in which a self-loop counts twice.
    pub fn strengths(&self) -> Vec<f64> {
        let mut strengths: Vec<f64> = (0..self.vertices() as u32)
            .into_par_iter()
            .map(|vertex| self.arcs(vertex).iter().map(|arc| f64::from(arc.weight)).sum())
            .collect();
        for &(vertex, weight) in &self.loops {
            strengths[vertex as usize] += 2.0 * f64::from(weight);
        }
        strengths
    }

    /// The graph with one vertex for each of the `count` labels. Edges within a label are dropped.
    pub fn contract(&self, labels: &[u32], count: usize, stop: &Stop) -> Self {
        let (starts, members) = members_by_label(labels, count);
        let share = count.div_ceil(4 * rayon::current_num_threads()).max(1);
        let shares: Vec<(Vec<u32>, Vec<Arc>)> = (0..count.div_ceil(share))
            .into_par_iter()
            .map(|number| {
                let (mut tally, mut ends, mut arcs) = (Tally::new(count), Vec::new(), Vec::new());
                for label in number * share..count.min((number + 1) * share) {
                    for at in row(&starts, label).take_while(|_| !stop.raised()) {
                        self.look_ahead(&members[at..], labels, &tally);
                        tally.add(self.arcs(members[at]), labels);
                    }
                    tally.drain(|target, weight| {
                        if target as usize != label {
                            arcs.push(Arc { target, weight: weight as f32 });
                        }
                    });
                    ends.push(arcs.len() as u32);
                }
                (ends, arcs)
            })
            .collect();
        let mut offsets = vec![0];
        let mut arcs = Vec::with_capacity(shares.iter().map(|(_, arcs)| arcs.len()).sum());
        for (ends, share) in shares {
            offsets.extend(ends.iter().map(|end| arcs.len() as u32 + end));
            arcs.extend(share);
        }
        Self { offsets, arcs, loops: Vec::new() }
    }
}

#[inline]
fn row(offsets: &[u32], number: usize) -> Range<usize> {
    offsets[number] as usize..offsets[number + 1] as usize
}

/// The vertices in order of label, and where each label's vertices start.
fn members_by_label(labels: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0; count + 1];
    for &label in labels {
        starts[label as usize] += 1;
    }
    for label in 0..count {
        starts[label + 1] += starts[label];
    }
    let mut members = vec![0; labels.len()];
    for (vertex, &label) in labels.iter().enumerate().rev() {
        starts[label as usize] -= 1;
        members[starts[label as usize] as usize] = vertex as u32;
    }
    (starts, members)
}
