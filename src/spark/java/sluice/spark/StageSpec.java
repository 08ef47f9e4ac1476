package sluice.spark;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.broadcast.Broadcast;

/**
 * What all tasks of a stage are given.
 *
 * @param orders from the coordinator
 * @param tables the pieces of each broadcast side
 */
record StageSpec(Broadcast<Manifest> manifest, Broadcast<byte[]> orders, Broadcast<Boundary[]> boundaries,
    List<Broadcast<byte[][]>> tables) implements Serializable {}
