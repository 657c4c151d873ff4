# Other names for the commands of ./run.
COMMANDS := test stand-in example bench lint format sanitize fuzz wheel matrix gpu

.PHONY: $(COMMANDS)
$(COMMANDS):
	./run $@
