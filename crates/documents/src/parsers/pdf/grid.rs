//! Finds the tables that are drawn with lines.

use hayro_interpret::kurbo::{Point, Rect};

/// In points: lines this close touch, or are one.
const NEAR: f64 = 3.0;
/// A page with more is a drawing, and comparing each pair would be slow.
const MAX_RULES: usize = 3_000;

/// Lines that touch each other and make at least two rows and two columns.
pub struct Grid {
    rules: Vec<Rect>,
    /// The edges of its columns and rows, in order.
    xs: Vec<f64>,
    ys: Vec<f64>,
}

pub fn find(mut rules: Vec<Rect>) -> Vec<Grid> {
    let mut grids = Vec::new();
    if rules.len() > MAX_RULES {
        return grids;
    }
    while let Some(first) = rules.pop() {
        let mut group = vec![first];
        let mut next = 0;
        while let Some(reach) = group.get(next).map(|rule| rule.inflate(NEAR, NEAR)) {
            group.extend(rules.extract_if(.., |other| reach.overlaps(*other)));
            next += 1;
        }
        grids.extend(Grid::new(group));
    }
    // A table may stand inside a frame, and the smallest grid around a letter takes it.
    grids.sort_by(|a, b| a.bounds().area().total_cmp(&b.bounds().area()));
    grids
}

impl Grid {
    fn new(rules: Vec<Rect>) -> Option<Self> {
        let bounds = rules.iter().copied().reduce(|all, rule| all.union(rule))?;
        let edges = |outer: [f64; 2], at: fn(&Rect) -> Option<f64>| {
            let mut edges: Vec<f64> = rules.iter().filter_map(at).chain(outer).collect();
            edges.sort_by(f64::total_cmp);
            edges.dedup_by(|next, kept| *next - *kept < NEAR);
            edges
        };
        let xs = edges([bounds.x0, bounds.x1], |rule| {
            (rule.width() == 0.0).then_some(rule.x0)
        });
        let ys = edges([bounds.y0, bounds.y1], |rule| {
            (rule.height() == 0.0).then_some(rule.y0)
        });
        (xs.len() > 2 && ys.len() > 2).then_some(Self { rules, xs, ys })
    }

    fn bounds(&self) -> Rect {
        Rect::new(
            self.xs[0],
            self.ys[0],
            self.xs[self.xs.len() - 1],
            self.ys[self.ys.len() - 1],
        )
    }

    /// The row and column of the cell around a point. A merged cell counts as its first row and column.
    pub fn cell(&self, point: Point) -> Option<(usize, usize)> {
        if !self.bounds().contains(point) {
            return None;
        }
        let at_left = self.rules.iter().filter(|rule| {
            rule.width() == 0.0
                && rule.x0 <= point.x
                && (rule.y0 - 1.0..=rule.y1 + 1.0).contains(&point.y)
        });
        let left = at_left.map(|rule| rule.x0).fold(self.xs[0], f64::max);
        // The top is looked for at the cell's edge, where an underline inside it does not reach.
        let above = self.rules.iter().filter(|rule| {
            rule.height() == 0.0
                && rule.y0 <= point.y
                && (rule.x0..=rule.x1).contains(&(left + NEAR))
        });
        let top = above.map(|rule| rule.y0).fold(self.ys[0], f64::max);
        let index = |edges: &[f64], at| edges.partition_point(|&edge| edge <= at) - 1;
        Some((index(&self.ys, top), index(&self.xs, left)))
    }
}
