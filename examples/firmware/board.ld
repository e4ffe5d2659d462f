/* The sizes of a small Cortex-M4. The weights stay in flash. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 128K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32K
}
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { dataStart = .; *(.data*) dataEnd = .; } > RAM AT > FLASH
  dataInFlash = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss*) *(COMMON) end = .; } > RAM AT > RAM
  stackTop = ORIGIN(RAM) + LENGTH(RAM);
}
