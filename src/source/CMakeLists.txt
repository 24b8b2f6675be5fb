stoker_require(yaml PACKAGE libyaml-dev HEADER yaml.h LIBRARIES yaml)
stoker_layer(source stoker_config system::expat system::isal system::yaml)
