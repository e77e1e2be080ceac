// A run's code as one line of buckets. The gaps between sections are closed up, since the copies in
// an optimised binary can lie far from the rest.

class CodeMap {
  /** @param {Run} run */
  constructor(run) {
    this.bucketSize = run.map.bucket_size;
    this.length = 0;
    this.sections = run.code.map(({ name, offset, size }) => {
      const bucket = Math.floor(offset / this.bucketSize);
      const position = this.length;
      this.length += Math.ceil((offset + size) / this.bucketSize) - bucket;
      return { name, bucket, position };
    });
    let bucket = 0;
    this.filled = run.map.steps.map((step, index) => {
      bucket += step;
      return { position: this.positionOf(bucket * this.bucketSize), count: run.map.counts[index] };
    });
    this.total = sum(this.filled, ({ count }) => count);
    this.parts = run.functions
      .flatMap((owner) => owner.parts.map((part) => ({ ...part, owner })))
      .sort((a, b) => a.offset - b.offset);
  }

  /** @param {number} offset */
  positionOf(offset) {
    const bucket = Math.floor(offset / this.bucketSize);
    const index = partitionPoint(this.sections, (section) => section.bucket <= bucket);
    const section = this.sections[Math.max(index - 1, 0)];
    return section.position + bucket - section.bucket;
  }

  /** @param {number} position */
  sectionIndexAt(position) {
    return partitionPoint(this.sections, (section) => section.position <= position) - 1;
  }

  /** @param {number} position */
  offsetAt(position) {
    const section = this.sections[this.sectionIndexAt(position)];
    return (section.bucket + position - section.position) * this.bucketSize;
  }

  /** The filled buckets at `size` positions from `first` on. @param {number} first @param {number} size */
  filledIn(first, size) {
    /** @param {number} position */
    const indexOf = (position) => partitionPoint(this.filled, (each) => each.position < position);
    return this.filled.slice(indexOf(first), indexOf(first + size));
  }

  /** The highest share of the counts in any cell of this size. @param {number} bytes */
  hottestShare(bytes) {
    let [cell, inCell, most] = [-1, 0, 0];
    for (const { position, count } of this.filled) {
      const next = Math.floor((position * this.bucketSize) / bytes);
      inCell = next === cell ? inCell + count : count;
      cell = next;
      most = Math.max(most, inCell);
    }
    return ratio(most, this.total);
  }

  /** The hottest function that has counts and code in a bucket. @param {number} position */
  functionAt(position) {
    const offset = this.offsetAt(position);
    const first = partitionPoint(this.parts, (part) => part.offset + part.size <= offset);
    const end = partitionPoint(this.parts, (part) => part.offset < offset + this.bucketSize);
    const owners = this.parts.slice(first, end).map((part) => part.owner);
    return owners.sort((a, b) => b.temperature - a.temperature).at(0);
  }

  /** What is at `size` positions from `first` on. @param {number} first @param {number} size */
  inspect(first, size) {
    const buckets = this.filledIn(first, size).sort((a, b) => b.count - a.count);
    const position = buckets.at(0)?.position ?? first;
    return {
      position,
      count: sum(buckets, ({ count }) => count),
      section: this.sections[this.sectionIndexAt(position)].name,
      owner: this.functionAt(position),
    };
  }
}
