# Firmware for Arm's MPS2 board with a Cortex-M4, built with the Arm GNU toolchain.
#
#   make -C examples/firmware run

QNN_COMPILE ?= ../../build/bin/qnn-compile
OUT ?= ../../build/firmware
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -mfloat-abi=hard -O2 -Wall -I$(OUT)
# rdimon sends the C library's files to the debugger, or to qemu.
LDFLAGS = -T board.ld -nostartfiles --specs=nano.specs --specs=rdimon.specs -Wl,-z,noexecstack

$(OUT)/firmware.elf: main.c startup.c $(OUT)/digits.o board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter-out %.ld,$^) -o $@

$(OUT)/digits.o: ../digits/digits.tflite
	mkdir -p $(OUT)
	$(QNN_COMPILE) $< --target=cortex-m4 --summary -o $@

run: $(OUT)/firmware.elf
	qemu-system-arm -M mps2-an386 -display none -nic none -semihosting -kernel $<

.PHONY: run
