//! The two buffers that hold a whole scene, since baseline WebGPU has few storage bindings.

use bytemuck::Pod;

use crate::layout::{ABSENT, DISTRIBUTION_TOTAL, Row};

#[derive(Debug, Default)]
pub struct Tables {
    /// Records.
    pub rows: Vec<Row>,
    /// Vertices, indices and distributions.
    pub words: Vec<u32>,
}

impl Tables {
    /// Appends records, and returns the row of the first.
    pub fn push_records<T: Pod>(&mut self, records: &[T]) -> u32 {
        let first = self.rows.len() as u32;
        self.rows.extend_from_slice(bytemuck::cast_slice(records));
        first
    }

    /// Appends an array, and returns its first word, or `ABSENT` if it is empty.
    pub fn push_words<T: Pod>(&mut self, items: &[T]) -> u32 {
        let first = if items.is_empty() { ABSENT } else { self.words.len() as u32 };
        self.words.extend_from_slice(bytemuck::cast_slice(items));
        first
    }

    /// Appends the totals that `draw_from` reads, and returns their first word. Weights that are all 0 count as equal.
    pub fn push_distribution(&mut self, weights: &[f64]) -> u32 {
        let first = self.push_words(&[0u32]);
        let sum: f64 = weights.iter().sum();
        let mut total = 0.0;
        for (count, weight) in (1..).zip(weights) {
            total += weight;
            let share = if sum > 0.0 { total / sum } else { f64::from(count) / weights.len() as f64 };
            self.words.push((share * f64::from(DISTRIBUTION_TOTAL)).round() as u32);
        }
        first
    }
}
