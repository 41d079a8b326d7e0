//! Reading a built structure back and checking every rule that the traversal relies on.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, Vec3};

use crate::{Blas, Context, Error, Tlas, format::*, heap::Allocation, validate_pieces::Cell};

/// A rule that a structure breaks. Addresses count records from its start.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A child is outside the structure's blocks, or has two parents.
    #[error("record {0} is not in a block of children, or has two parents")]
    BadLink(u32),
    /// An instance names a bottom level that the validator was not given.
    #[error("the Blas of instance {0} is not among those given")]
    UnknownBlas(u32),
    /// A node is deeper than the traversal's stack allows.
    #[error("node {0} is deeper than {ANYRAY_MAX_DEPTH} levels")]
    TooDeep(u32),
    /// Something under a record is outside the box that its parent, or the header, keeps for it.
    #[error("record {0} reaches outside its box")]
    NotContained(u32),
    /// A node's grid steps are so uneven that the box test's error bound does not hold.
    #[error("the grid of node {0} is too uneven")]
    UnevenGrid(u32),
    /// A primitive is in two leaves, which are not pieces of it that keep apart.
    #[error("primitive {primitive} of geometry {geometry} is in two leaves")]
    Repeated {
        /// Its geometry.
        geometry: u32,
        /// Its index.
        primitive: u32,
    },
    /// Part of a split primitive is in no piece.
    #[error("the pieces of primitive {primitive} of geometry {geometry} leave a gap")]
    Gap {
        /// Its geometry.
        geometry: u32,
        /// Its index.
        primitive: u32,
    },
    /// Some valid primitives are in no leaf.
    #[error("the leaves hold {found} primitives, not {expected}")]
    WrongCount {
        /// The number in the leaves.
        found: u32,
        /// The number of valid primitives.
        expected: u32,
    },
}

/// The shape of a valid structure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The triangles, boxes or instances that can be hit.
    pub primitives: u32,
    /// Those that were invalid.
    pub dropped: u32,
    /// The leaves. A pair of triangles is one, and so is each piece of a split one.
    pub leaves: u32,
    /// The 8-wide nodes.
    pub nodes: u32,
    /// The levels of nodes.
    pub depth: u32,
    /// The bytes in use, which are fewer than those reserved.
    pub bytes: u64,
    /// The nodes that a random line through the bounds meets, on average.
    pub node_cost: f64,
    /// The leaves that it meets.
    pub leaf_cost: f64,
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: DVec3,
    high: DVec3,
}

impl Bounds {
    const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.join(Self { low: point, high: point }))
    }

    fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn contains(self, other: Self) -> bool {
        self.low.cmple(other.low).all() && self.high.cmpge(other.high).all()
    }

    fn half_area(self) -> f64 {
        let size = (self.high - self.low).max(DVec3::ZERO);
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

fn point(words: [u32; 3]) -> DVec3 {
    Vec3::from(words.map(f32::from_bits)).as_dvec3()
}

fn first_three(row: [u32; 4]) -> [u32; 3] {
    [row[0], row[1], row[2]]
}

/// One walk over a structure's records.
struct Walk<'a> {
    records: &'a [Record],
    header: Header,
    /// The vertices of each bottom level that an instance may name.
    meshes: &'a HashMap<u32, Vec<DVec3>>,
    visited: Vec<bool>,
    primitives: HashMap<(u32, u32), Vec<Cell>>,
    vertices: Vec<DVec3>,
    statistics: Statistics,
}

impl<'a> Walk<'a> {
    fn run(records: &'a [Record], meshes: &'a HashMap<u32, Vec<DVec3>>) -> Result<Self, Fault> {
        let header: Header = bytemuck::cast(records[ANYRAY_HEADER as usize]);
        let records = records.get(..header.records as usize).ok_or(Fault::BadLink(header.records))?;
        let statistics =
            Statistics { dropped: header.dropped, bytes: size_of_val(records) as u64, ..Statistics::default() };
        let visited = vec![false; records.len()];
        let mut walk =
            Self { records, header, meshes, visited, primitives: HashMap::new(), vertices: Vec::new(), statistics };
        let bounds = Bounds::of([header.low, header.high].map(|corner| Vec3::from(corner).as_dvec3()));
        if !bounds.contains(walk.node(0, 1)?) {
            return Err(Fault::NotContained(0));
        }
        if let Some((&(geometry, primitive), _)) = walk.primitives.iter().find(|(_, cells)| !Cell::fill_space(cells)) {
            return Err(Fault::Gap { geometry, primitive });
        }
        let (found, expected) = (walk.primitives.len() as u32, header.primitives.wrapping_sub(header.dropped));
        if found != expected {
            return Err(Fault::WrongCount { found, expected });
        }
        // No line meets bounds that have no area.
        let area = if bounds.half_area() > 0.0 { bounds.half_area() } else { f64::INFINITY };
        walk.statistics.primitives = found;
        walk.statistics.node_cost = 1.0 + walk.statistics.node_cost / area;
        walk.statistics.leaf_cost /= area;
        Ok(walk)
    }

    /// Checks a node and all under it, and returns their exact bounds.
    fn node(&mut self, address: u32, depth: u32) -> Result<Bounds, Fault> {
        if depth > ANYRAY_MAX_DEPTH {
            return Err(Fault::TooDeep(address));
        }
        self.statistics.nodes += 1;
        self.statistics.depth = self.statistics.depth.max(depth);
        let [head, planes @ ..] = *self.records.get(address as usize).ok_or(Fault::BadLink(address))?;
        let steps = point(first_three(head).map(|word| (word & 0xff) << 23)) / f64::from(ANYRAY_STEP_GAIN);
        if steps.max_element() > steps.min_element() * f64::from(1 << ANYRAY_MAX_STEP_RATIO_LOG2) {
            return Err(Fault::UnevenGrid(address));
        }
        let link = head[3];
        let block = (link >> ANYRAY_LINK_SHIFT) & ANYRAY_LINK_ADDRESS_MASK;
        let (block, count, nodes) =
            if link >= ANYRAY_LINK_FULL { (block & !7, 8, link) } else { (block, link & 0xf, 0) };
        let stored = |slot: u32| {
            let codes = planes.map(|row| (row[slot as usize % 4] >> (16 * (slot / 4))) as u16);
            let centre = codes.map(|code| f64::from(code & 0x7f) * if code >> 15 == 1 { -1.0 } else { 1.0 });
            let size = codes.map(|code| f64::from(code >> 7 & 0xff) / 2.0);
            let corner =
                |side: f64| point(first_three(head)) + steps * (DVec3::from(centre) + side * DVec3::from(size));
            Bounds { low: corner(-1.0), high: corner(1.0) }
        };
        let mut exact = Bounds::EMPTY;
        for slot in 0..count {
            let child = block + slot;
            let visited = self.visited.get_mut(child as usize).filter(|_| child >= ANYRAY_FIRST_BLOCK && slot < 8);
            if visited.is_none_or(|visited| std::mem::replace(visited, true)) {
                return Err(Fault::BadLink(child));
            }
            let stored = stored(slot);
            let content = if nodes >> slot & 1 == 1 {
                self.statistics.node_cost += stored.half_area();
                self.node(child, depth + 1)?
            } else {
                self.statistics.leaf_cost += stored.half_area();
                self.leaf(child)?
            };
            // The box test relies on the padding, of which the builder's own rounding may take a trace.
            let padding = steps * (f64::from(ANYRAY_BOX_PADDING) - 1e-4);
            if !stored.contains(Bounds { low: content.low - padding, high: content.high + padding }) {
                return Err(Fault::NotContained(child));
            }
            exact = exact.join(content);
        }
        Ok(exact)
    }

    fn leaf(&mut self, address: u32) -> Result<Bounds, Fault> {
        self.statistics.leaves += 1;
        let [a, b, c, ids] = self.records[address as usize];
        if ids[0] == ANYRAY_NONE {
            return Ok(Bounds::EMPTY);
        }
        if self.header.kind == ANYRAY_KIND_INSTANCES {
            return self.instance(ids);
        }
        let has_second = a[3] != ANYRAY_NONE;
        self.note(ids[2] & ANYRAY_ID_MASK, ids[0], ids[3])?;
        if has_second {
            self.note(ids[2] & ANYRAY_ID_MASK, ids[1], ids[3])?;
        }
        let corners = [first_three(a), first_three(b), first_three(c), [a[3], b[3], c[3]]].map(point);
        let corners = &corners[..3 + usize::from(has_second)];
        self.vertices.extend(corners);
        if self.header.kind == ANYRAY_KIND_BOXES {
            let mix =
                |bits: u8| DVec3::select([0, 1, 2].map(|axis| bits >> axis & 1 == 1).into(), corners[0], corners[1]);
            self.vertices.extend((1..7).map(mix));
        }
        Ok(if ids[3] == 0 {
            Bounds::of(corners.iter().copied())
        } else {
            Bounds::of(Cell::unpack(ids[3]).clip(corners))
        })
    }

    fn instance(&mut self, [structure, _, _, index]: [u32; 4]) -> Result<Bounds, Fault> {
        self.note(0, index, 0)?;
        let placement = ANYRAY_FIRST_BLOCK.saturating_add(index);
        let rows = self.records.get(placement as usize).ok_or(Fault::BadLink(placement))?;
        let transform = DAffine3::from_cols_array_2d(
            &[0, 1, 2, 3].map(|column| point([rows[0][column], rows[1][column], rows[2][column]]).to_array()),
        );
        let vertices = self.meshes.get(&structure).ok_or(Fault::UnknownBlas(index))?;
        Ok(Bounds::of(vertices.iter().map(|&vertex| transform.transform_point3(vertex))))
    }

    fn note(&mut self, geometry: u32, primitive: u32, cell: u32) -> Result<(), Fault> {
        let (cells, cell) = (self.primitives.entry((geometry, primitive)).or_default(), Cell::unpack(cell));
        if cells.iter().any(|other| other.overlaps(cell)) {
            return Err(Fault::Repeated { geometry, primitive });
        }
        cells.push(cell);
        Ok(())
    }
}

impl Context {
    /// Waits for all submitted work, then checks a bottom level: every valid primitive is in one leaf, every box holds
    /// all that is under it with no tolerance, and the depth is within the traversal's stack.
    pub async fn validate_blas(&self, blas: &Blas) -> Result<Statistics, Error> {
        blas.check_submitted()?;
        Ok(Walk::run(&self.read_records(blas.allocation()).await?, &HashMap::new())?.statistics)
    }

    /// Checks a top level as [`Self::validate_blas`] does, and with it the bottom levels that its instances use, which
    /// must all be in `blases`. It transforms every vertex of every instance.
    pub async fn validate_tlas(&self, tlas: &Tlas, blases: &[Blas]) -> Result<Statistics, Error> {
        self.tlas_address(tlas)?;
        tlas.history().check_submitted("Tlas")?;
        let mut meshes = HashMap::new();
        for blas in blases {
            blas.check_submitted()?;
            let vertices = Walk::run(&self.read_records(blas.allocation()).await?, &HashMap::new())?.vertices;
            meshes.insert(blas.allocation().address(), vertices);
        }
        Ok(Walk::run(&self.read_records(tlas.allocation()).await?, &meshes)?.statistics)
    }

    async fn read_records(&self, allocation: &Allocation) -> Result<Vec<Record>, Error> {
        self.require_software("validation")?;
        allocation.check_heap(&self.heap)?;
        self.heap.read(allocation.records()).await
    }
}

impl crate::Scene {
    /// Checks all of the scene's structures, and returns the statistics of the first world's top level.
    pub async fn validate(&self) -> Result<Statistics, Error> {
        let meshes: Vec<_> = self.meshes().cloned().collect();
        for tlas in self.worlds().skip(1) {
            self.context().validate_tlas(tlas, &meshes).await?;
        }
        self.context().validate_tlas(self.tlas(), &meshes).await
    }
}
