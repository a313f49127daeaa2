# The manual pages are the programs' own help, so they cannot fall behind it.
make_manual = find_program('make_manual.py')
programs = {'slicelens-cli': cli_program}
if has_gui
  programs += {'slicelens': window_program}
endif
foreach name, program : programs
  custom_target(name + '.1',
    output: name + '.1',
    command: [make_manual, program],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
  install_data('completion.bash',
    rename: name,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach

manual_folder = get_option('datadir') / 'doc/slicelens'
install_data('../README.md', '../LICENSE', install_dir: manual_folder)
install_subdir('../docs', install_dir: manual_folder, exclude_files: 'tutorials/plot_dice.py')
