/**
 * Jazzer targets. Each replays its seeds, and the findings kept under its name in the test resources, unless {@code
 * JAZZER_FUZZ=1} has it search for more. Seeds are built by code, so that they follow the formats.
 */
package io.verbsim.fuzz;
