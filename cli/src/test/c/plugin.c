/* A library whose buffer pinning.c registers. */
_Alignas(4096) char plugin_buffer[64 * 4096];
